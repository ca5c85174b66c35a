/* SPDX-License-Identifier: GPL-2.0-only */
/* Follow the pinned array of a guard's latest denials. */
#ifndef PROBES_GUARD_DENIALS_H
#define PROBES_GUARD_DENIALS_H

#include <sys/types.h>

#include "record/types/guard.h"

/* Starts zeroed. */
struct denial_reader {
	bool is_open;
	int counts, denials;
	dev_t device; /* with the inode, tells the pin from one that has taken its place */
	ino_t inode;
	uint64_t taken; /* the number of the last denial that was visited or lost */
	uint64_t seen;	/* how many there were at the last reading */
};

/* Whether other denials are pinned than those that the reader has open. */
bool denials_are_new(const struct denial_reader *reader);

/* At the first denial that there ever was. Returns whether it could. */
bool denials_open(struct denial_reader *reader);
void denials_close(struct denial_reader *reader);

/* Leave all but this many of the denials so far unread. */
void denials_skip(struct denial_reader *reader, uint64_t kept);

typedef void denial_callback(void *context, const struct event_header *when,
			     struct guard_denial_record *denial);

/*
 * Visit the new denials, and return how many were lost. One that is still being written waits for
 * the next reading, unless this is the last.
 */
int64_t denials_read(struct denial_reader *reader, bool last, denial_callback *visit,
		     void *context);

#endif
