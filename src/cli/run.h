/* SPDX-License-Identifier: GPL-2.0-only */
/* What trace and check share: their options, and the way from a source to the outputs. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/options.h"
#include "host/recording/writer.h"
#include "probes/session.h"
#include "record/tee.h"

struct run_options {
	struct session_options session;
	const char *input;
	const char *output;
	const struct policy *policy;
	const char *format; /* of verdicts; NULL for text */
	bool json;
	bool folded;
	char *probes, *cgroup; /* owned here for the scope */
};

/* What to watch and for how long; how to attach; and where records go. */
extern const struct option_spec scope_option_specs[], attach_option_specs[], output_option_specs[];

void print_probe_help(void);

/* A list of process ids, into a struct scope. */
int parse_pids(const struct option_spec *spec, const char *text, void *scope);

/*
 * Parse, fill in defaults, and refuse what does not go together. Returns as parse_command_line().
 */
int parse_run_options(struct command_line *line, struct run_options *options, int argc,
		      char **argv);
void free_run_options(struct run_options *options);

/* Whether both name one regular file. The first may be - for standard input. */
bool same_file(const char *a, const char *b);

struct outputs {
	struct tee tee;
	struct writer writer;
};

/* The recording, if any, and then JSON or the given text on stdout. */
struct sink *open_outputs(struct outputs *outputs, const struct run_options *options,
			  struct sink *text);

/* Stream the recording or a live run into a sink, then close the outputs. */
int run_into(const struct run_options *options, struct sink *sink, struct outputs *outputs);

#endif
