/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

/* Each takes its own name as argv[0], and returns an enum exit_status. */
int command_doctor(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_top(int argc, char **argv);
int command_check(int argc, char **argv);
int command_verify(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_tune(int argc, char **argv);
int command_guard(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);

struct subcommand {
	const char *name, *help;
	int (*run)(int argc, char **argv);
};

extern const struct subcommand subcommands[]; /* ends with one that has no name */

const struct subcommand *find_subcommand(const char *name);

/* As "slowpath NAME --help". */
int run_for_help(const struct subcommand *command);

#endif
