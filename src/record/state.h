/* SPDX-License-Identifier: GPL-2.0-only */
/* What is true of the host at one point in a stream: the lasting records still in force. */
#ifndef RECORD_STATE_H
#define RECORD_STATE_H

#include "record/record.h"
#include "util/hash_map.h"

/* Starts zeroed. */
struct host_state {
	struct hash_map records; /* of struct record *, each after those that it refers to */
	size_t limit;		 /* on their number; 0 leaves that to the probes' own maps */
	int64_t left_out;	 /* records that came when it was reached */
};

/* Takes any record, and ignores those that neither last nor amend. */
void state_apply(struct host_state *state, const struct record *record);

/*
 * Apply the record only if it is of this lasting type, or amends it. Returns what is then in
 * force, or NULL if the record had no bearing on it or ended it.
 */
const void *state_follow(struct host_state *state, const struct record_type *type,
			 const struct record *record);

/* The probes have restated since this time, so what they said only before it is gone. */
void state_expire(struct host_state *state, int64_t since_ns);

void state_release(struct host_state *state);

#endif
