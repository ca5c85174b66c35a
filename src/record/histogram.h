/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts of durations, in buckets that grow by a constant factor. */
#ifndef RECORD_HISTOGRAM_H
#define RECORD_HISTOGRAM_H

#include "util/base.h"

#define MAX_HISTOGRAM_BUCKETS 16

struct json_object;

struct histogram_shape {
	int64_t first_ns; /* the first bucket's upper bound */
	int factor;
	size_t buckets;	 /* the last has no bound */
	const char *sum; /* the field that adds up the durations */
	const char *help;
};

/* Zeroed, it is absent. */
struct histogram {
	int64_t counts[MAX_HISTOGRAM_BUCKETS];
	bool known;
};

/* The longest duration that a bucket holds. */
int64_t bucket_bound_ns(const struct histogram_shape *shape, size_t bucket);

void histogram_add(struct histogram *total, const struct histogram *part);
int64_t histogram_count(const struct histogram *histogram);

/* The first bucket by whose end this percentage of the durations has been counted. */
size_t histogram_quantile(const struct histogram *histogram, int percent);

/* An object of the counts that are not 0, keyed by their bounds in nanoseconds, and by "inf". */
struct json_object *histogram_to_json(const struct histogram_shape *shape,
				      const struct histogram *histogram);

/* A count under any other key goes to the first bucket that covers it. */
struct histogram histogram_from_json(const struct histogram_shape *shape,
				     struct json_object *object);

#endif
