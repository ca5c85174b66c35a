/* SPDX-License-Identifier: GPL-2.0-only */
/* The most that a quantity came to in any ten seconds, from its amount in each interval. */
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
	int64_t most; /* with each amount spread evenly over its span */
	/*
	 * With each amount bunched in the worst way. Only a rate that all the spans around have in
	 * common is taken as even, or a steady load near the limit could never be shown within it.
	 */
	int64_t most_possible;

	int64_t settled_possible; /* the part of that which no later span can lower */
	struct piece *recent;	  /* those that ten seconds can touch, and one before */
	size_t count;
};

/* Spans come in order. */
void peak_add(struct peak *peak, struct period span, int64_t amount);

void peak_release(struct peak *peak);

#endif
