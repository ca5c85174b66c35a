/* SPDX-License-Identifier: GPL-2.0-only */
/* A live run: attach, then stream records from a header to an end. */
#ifndef PROBES_SESSION_H
#define PROBES_SESSION_H

#include "record/scope.h"

struct session_options {
	const char *kind; /* the command's name, for the header */
	struct scope scope;
	int64_t duration_ns; /* 0: until a signal, or the command's end */
	int64_t interval_ns;
	int64_t restate_ns; /* how often probes say again what nothing retracts; 0 for never */
	bool forbid_fentry;
	bool transitions;
	bool stacks;
	const char *btf_path;
	char *const *command; /* NULL, or an argv */
	bool command_stdout_to_stderr;
};

/* Returns 0 or a negative errno, already reported. SIGINT, SIGTERM and SIGHUP end it cleanly. */
int run_session(const struct session_options *options, struct sink *sink);

#endif
