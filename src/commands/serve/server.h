/* SPDX-License-Identifier: GPL-2.0-only */
/* slowpath serve: a live run that is judged as it goes, and shown over HTTP. */
#ifndef COMMANDS_SERVE_SERVER_H
#define COMMANDS_SERVE_SERVER_H

#include "commands/serve/flight.h"
#include "commands/serve/listener.h"
#include "commands/serve/metrics.h"
#include "probes/session_ops.h"

struct server_options {
	union endpoint listen;
	const char *policy;
	int64_t window_ns, history_bytes;
	const char *flight_directory;
	int64_t flight_bytes;
};

struct server {
	struct sink sink;
	struct session_ops ops;
	struct server_options options;
	struct session_options tracing;
	struct session *session; /* NULL until it has begun */
	struct http *http;
	struct metrics metrics;
	struct window window;
	struct flight_recorder recorder;
	int64_t started_wall_ns, evaluate_after_ns;
	bool reload_failed, dump_asked;
};

/* Call this first. SIGHUP and SIGUSR1 would end the process until run_server() can act on them. */
void hold_server_signals(void);

/* Until a signal or the duration ends it. Returns 0 or a negative errno, already reported. */
int run_server(const struct server_options *options, const struct session_options *tracing);

#endif
