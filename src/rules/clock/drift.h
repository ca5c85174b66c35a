/* SPDX-License-Identifier: GPL-2.0-only */
/* A clock that runs at the wrong rate is stepped the same way again and again. */
#ifndef RULES_CLOCK_DRIFT_H
#define RULES_CLOCK_DRIFT_H

#include "record/types/clock.h"

/* Starts zeroed. */
struct drift {
	int64_t latest_ns, latest_delta_ns;
	double latest_rate;
	bool like_the_last; /* the latest step was about the size of the one before */
	/* The waits between the latest steps that agree on a rate, and the steps that ended them.
	 */
	int64_t gaps, waited_ns, stepped_ns;
};

void drift_add(struct drift *drift, const struct clock_step *step);

/* How fast the clock gains on the time that it is stepped to, if the steps are regular. */
struct num drift_ppb(const struct drift *drift, bool by_daemon);

/* "3 steps back, 16 s apart, show that the clock gains 7% (+70,000 ppm)" */
struct text512 describe_drift(const struct drift *drift, int64_t ppb);

/* For a drift that the kernel's settings do not explain. */
extern const char counter_remedy[];

#endif
