/* SPDX-License-Identifier: GPL-2.0-only */
/* What one measure counted over a run: in all, over time, and for each workload or interface. */
#ifndef VIEWS_DIGEST_COUNTS_H
#define VIEWS_DIGEST_COUNTS_H

#include "util/ranking.h"
#include "util/units.h"
#include "views/digest/series.h"

struct count_total {
	struct ranked ranked; /* the count */
	char *name;	      /* NULL for the total of all */
	struct text64 comm;   /* of its largest record; it matches a workload that was renamed */
	int64_t largest;
	/* Of the intervals in which it counted any, the first and last may be partial. */
	int64_t intervals, latest_ns, in_latest;
	double inner_sum, inner_squares;
};

struct counts {
	const char *signals;  /* space-separated: those whose losses it lacks */
	bool watched;	      /* so a name that it lacks had none, unless names were set aside */
	struct ranking names; /* of values that start with a struct count_total */
	struct count_total all;
	struct series series;
	const struct record_type *unconfirmed; /* as in struct measure */
	int64_t unseen;			       /* the true count may be higher by this much */
};

void counts_init(struct counts *counts, const char *signals, size_t name_limit, size_t total_size);
void counts_release(void *counts);

/* The total for a name, made if there is none. */
__attribute__((returns_nonnull)) void *counts_get(struct counts *counts, const char *name);
/* NULL if nothing was counted for it, or it was set aside. */
const struct count_total *counts_find(const struct counts *counts, const char *name);

/* Returns whether this is the total's largest record so far. */
bool count_add(struct count_total *total, struct span interval, int64_t count, const char *comm);

#endif
