/* SPDX-License-Identifier: GPL-2.0-only */
/* A quantity over time, in the same memory however long the run. */
#ifndef VIEWS_DIGEST_SERIES_H
#define VIEWS_DIGEST_SERIES_H

#include "record/types/run.h"

#define SERIES_BUCKETS 200

/* Starts zeroed. The buckets double in width whenever the run outgrows them. */
struct series {
	unsigned int doublings;
	float amounts[SERIES_BUCKETS];
};

/* Times count from the header. */
struct span {
	int64_t from_ns, to_ns;
};

/* Spread an amount evenly over a span, which may be an instant. */
void series_add(struct series *series, struct span span, double amount);

/* The same amounts in the buckets of a run of this length, which all series then share. */
struct series series_over(const struct series *series, int64_t duration_ns);
size_t bucket_count(int64_t duration_ns);
struct span bucket_span(size_t bucket, int64_t duration_ns);

int64_t time_in_run(const struct header *header, const struct record *record);
int64_t interval_of(const struct header *header);

/*
 * A record of counts has only the time at which it was written, and an idle interval has none.
 * Move *latest, which starts zeroed, to the interval that such a record covers; returns false if
 * that is still the same one.
 */
bool next_interval(struct span *latest, const struct header *header, const struct record *record);

#endif
