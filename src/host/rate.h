/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The clock's effective rate. CLOCK_MONOTONIC follows every correction of the rate and no step,
 * and CLOCK_MONOTONIC_RAW follows neither, so the rate is how fast the two drift apart.
 */
#ifndef HOST_RATE_H
#define HOST_RATE_H

#include "host/timex.h"

struct rate_mark {
	int64_t raw_ns, lead_ns, error_ns; /* the lead is CLOCK_MONOTONIC's */
	struct timex_state state;
};

struct rate_mark mark_rate(void);
/* The same without the state, and so without a system call. */
struct rate_mark mark_clocks(void);
/* Sleeps, if need be, so that the mark is at least this long after the other. */
struct rate_mark mark_rate_after(const struct rate_mark *from, int64_t least_ns);

/* All that the two marks tell. `changed` is whether the tick or frequency was set between them. */
struct clock_rate rate_between(const struct rate_mark *from, const struct rate_mark *to,
			       bool changed);

/* For a rate that nobody was seen to set. daemons holds a struct host_time_daemon * for each. */
void infer_setter(struct clock_rate *rate, const struct hash_map *daemons);

/*
 * Fill in remaining_ns, if the setter is a running daemon whose estimate of the error explains the
 * rate. slewed_ns is how far the clock has moved since that estimate, as far as was seen.
 */
void estimate_remainder(struct clock_rate *rate, const struct timex_state *state,
			const struct hash_map *daemons, int64_t slewed_ns);

#endif
