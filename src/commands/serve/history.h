/* SPDX-License-Identifier: GPL-2.0-only */
/* The latest part of a live run, in bounded memory, which can be replayed as a recording. */
#ifndef COMMANDS_SERVE_HISTORY_H
#define COMMANDS_SERVE_HISTORY_H

#include <sys/queue.h>

#include "commands/serve/packing.h"
#include "record/state.h"
#include "record/types/run.h"

struct slice;

struct history {
	int64_t window_ns;
	size_t max_bytes, bytes;
	struct header *header;
	struct record start, end; /* only their times: the span of the window */
	struct host_state at_start;
	STAILQ_HEAD(, slice) slices;
	struct packed open; /* since the end */
	struct hash_map types;
	struct hash_map merged, left_out; /* what has found no room of its own since the end */
	bool cut;	      /* for lack of room, the window's first records are gone */
	int64_t cut_until_ns; /* the time of the last of those */
};

void history_init(struct history *history, int64_t window_ns, size_t max_bytes);
void history_release(struct history *history);

/* The header comes first. */
void history_add(struct history *history, const struct record *record);

/* End an interval at the times of now, and slide the window. See also state_expire(). */
void history_advance(struct history *history, const struct record *now, int64_t restated_ns);

int64_t history_span_ns(const struct history *history);

/*
 * A header, the state at the window's start, the window's intervals, and an end. The end is
 * `truncated` if the history is cut or spans no time yet.
 */
int history_replay(const struct history *history, struct sink *sink);

#endif
