/* SPDX-License-Identifier: GPL-2.0-only */
/* The most that a quantity came to in any ten seconds, in constant memory. */
#ifndef RULES_PEAK_H
#define RULES_PEAK_H

#include "util/base.h"

#define PEAK_SECONDS 10
#define PEAK_NS (PEAK_SECONDS * NSEC_PER_SEC)

/* Nanoseconds into a run. */
struct period {
	int64_t start_ns, end_ns;
};

/* Starts zeroed. */
struct peak {
	int64_t most;
	/* An amount given for over ten seconds may have come all at once, which would make this. */
	int64_t most_possible;

	/* Seconds count from the first amount, so that idle time before it changes nothing. */
	bool begun;
	int64_t origin_ns, second;
	double seconds[PEAK_SECONDS];
};

/* Spread an amount evenly over its span. Spans come in order. */
void peak_add(struct peak *peak, struct period span, int64_t amount);

#endif
