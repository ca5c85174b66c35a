// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "cli/options.h"
#include "commands/commands.h"
#include "complete.h"
#include "views/stdout.h"

static void print_usage(FILE *out)
{
	fputs("Usage: slowpath COMMAND [OPTIONS]\n\n"
	      "See when Linux leaves its fast paths for clocks and packets, why, and what to do.\n\n"
	      "Commands:\n",
	      out);
	for (const struct subcommand *command = subcommands; command->name; command++)
		fprintf(out, "  %-7s  %s\n", command->name, command->help);
	fputs("\nOptions:\n"
	      "      --version  show the version\n"
	      "  -h, --help     show this help; after a command, show that command's\n",
	      out);
}

static enum exit_status refuse_command(const char *word)
{
	struct nearest nearest = { .typed = word };

	for (const struct subcommand *command = subcommands; command->name; command++)
		nearest_offer(&nearest, command->name);
	nearest_offer(&nearest, "--help");
	nearest_offer(&nearest, "--version");
	if (is_likely_slip(&nearest))
		log_error("there is no command \"%s\"; did you mean %s?", word, nearest.best);
	else
		log_error("there is no command \"%s\"; %ssee slowpath --help", word,
			  *word == '-' ? "put options after the command, or " : "");
	return EXIT_CANNOT_RUN;
}

static bool asks_for_help(const char *word)
{
	return same_text(word, "--help") || same_text(word, "-h") || same_text(word, "help");
}

static int run(int argc, char **argv)
{
	const struct subcommand *command;

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_CANNOT_RUN;
	}
	if (asks_for_help(argv[1]) && (argc == 2 || asks_for_help(argv[2]))) {
		print_usage(stdout);
		return EXIT_FINE;
	}
	if (asks_for_help(argv[1])) {
		command = find_subcommand(argv[2]);
		return command ? run_for_help(command) : (int)refuse_command(argv[2]);
	}
	if (same_text(argv[1], "--version")) {
		puts("slowpath " SLOWPATH_VERSION);
		return EXIT_FINE;
	}
	if (same_text(argv[1], "--complete") && argc > 2) {
		print_completions(argc - 2, argv + 2);
		return EXIT_FINE;
	}
	command = find_subcommand(argv[1]);
	return command ? command->run(argc - 1, argv + 1) : (int)refuse_command(argv[1]);
}

int main(int argc, char **argv)
{
	int status, error;

	prepare_standard_streams();
	/* A closed pipe or a file size limit must not cost a recording its end. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* Inherited as ignored, it would hide how children end. */
	signal(SIGCHLD, SIG_DFL);
	status = run(argc, argv);
	error = flush_stdout(NULL);
	return error && error != -EPIPE && status == EXIT_FINE ? EXIT_CANNOT_RUN : status;
}
