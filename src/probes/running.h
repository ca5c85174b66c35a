/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a session, shared by session.c, loop.c, stream.c and losses.c. */
#ifndef PROBES_RUNNING_H
#define PROBES_RUNNING_H

#include "host/command.h"
#include "probes/attach.h"
#include "probes/guard/watch.h"
#include "probes/session_ops.h"
#include "util/hash_map.h"

struct session {
	const struct session_options *options;
	struct sink *sink;
	struct session_ops *ops; /* never NULL */
	struct attachment bpf;
	struct probe_run *runs; /* run_count of them, and then the base probe's */
	size_t run_count;
	volatile struct shared *shared;
	struct ring_buffer *ring;
	int barrier_map, barrier_value;
	struct event_base *loop;
	struct hash_map wakeups, cgroup_paths;
	struct command command;
	struct guard_watch guard;

	const struct event_header *event; /* the one being handled */
	int events_left;
	int64_t began_ns, latest_ns, flushed_ns, restated_ns, tai_offset_ns, lost;
	int64_t losses_reported_ns;
	const char *stopped_by;
	int error;
};

/* loop.c */

void session_stop(struct session *session, const char *why);
/* End the run if error, already reported, is negative. */
void session_note_error(struct session *session, int error);
/* fd and what are those of event_new(). A timeout of 0 is none. */
void session_on(struct session *session, int fd, short what, int64_t timeout_ns,
		void (*callback)(struct session *session));
void session_free_wakeups(struct session *session);

/* stream.c */

void session_emit(struct session *session, struct record *record);
/* The ring buffer's callback. */
int session_route_event(void *session, void *data, size_t size);
void session_drain_events(struct session *session);
void session_flush_probes(struct session *session, bool last);

#endif
