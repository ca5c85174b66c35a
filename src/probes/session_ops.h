/* SPDX-License-Identifier: GPL-2.0-only */
/* Callbacks for a command that needs more of a live run than its records, as top and serve do. */
#ifndef PROBES_SESSION_OPS_H
#define PROBES_SESSION_OPS_H

#include "probes/session.h"

struct session;

/* Any member may be left out; resized goes with input. */
struct session_ops {
	bool (*input)(struct session_ops *ops); /* stdin is readable; false ends the run */
	void (*resized)(struct session_ops *ops);
	void (*interval_ended)(struct session_ops *ops); /* even one with no records */
	/* The probes have reported the state that they found. An error ends the run. */
	int (*began)(struct session_ops *ops, struct session *session);
	struct event_base *loop; /* the caller's own, for the session to run on */
	bool takes_hangup;	 /* SIGHUP does not end the run */
};

/* As run_session(). Nothing is called before the sink has had the header. */
int run_session_with_ops(const struct session_options *options, struct sink *sink,
			 struct session_ops *ops);

/* End the interval ahead of time. Not from within the sink or interval_ended(). */
void session_end_interval(struct session *session);

/* When the probes last began to say all that lasts UNTIL_RESTATED. */
int64_t session_restated_ns(const struct session *session);

/* The BPF programs' run time, which grows only while the kernel keeps such statistics. */
int64_t session_bpf_time_ns(const struct session *session);

#endif
