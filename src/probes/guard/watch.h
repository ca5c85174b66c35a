/* SPDX-License-Identifier: GPL-2.0-only */
/* Every session reports a pinned guard's state and denials, whichever probes it runs. */
#ifndef PROBES_GUARD_WATCH_H
#define PROBES_GUARD_WATCH_H

#include "probes/guard/denials.h"

struct session;

/* Starts zeroed. */
struct guard_watch {
	struct denial_reader reader;
	struct guard_state *state;   /* the latest */
	uint64_t change, silencings; /* as far as they have been reported */
};

/* Before the header, so that the first state is no later than the run's start. */
void guard_watch_open(struct guard_watch *watch);
void guard_watch_close(struct guard_watch *watch);

void guard_watch_start(struct session *session);
void guard_watch_flush(struct session *session, bool last);

#endif
