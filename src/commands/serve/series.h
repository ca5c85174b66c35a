/* SPDX-License-Identifier: GPL-2.0-only */
/* A bounded number of series: which labels get their own, and when they lose it. */
#ifndef COMMANDS_SERVE_SERIES_H
#define COMMANDS_SERVE_SERIES_H

#include "record/record.h"
#include "util/hash_map.h"

#define MAX_SERIES 10000

/* The series of one record type that have the same labels. */
struct series_row {
	char *labels;
	struct record *totals;
	int64_t records;
	int64_t size; /* the sum of its counts; 0 if it never goes */
	int64_t changed_ns;
	int64_t scrapes_when_made, scrapes_when_changed;
};

struct series_group {
	const struct record_type *type;
	char *label_names;
	size_t width; /* series in a row */
	struct hash_map rows;
	/* The latest search for room that failed, so that a flood does not repeat it. */
	int64_t full_until_ns, smallest_size;
};

/* Rows, by record type and then by labels. Starts zeroed. */
struct series_store {
	struct hash_map groups;
	size_t series;
	int64_t interval_ns, scrapes;
	int64_t overflowed; /* records that went to an overflow row */
	int64_t expired;    /* series */
};

size_t series_in_row(const struct record_type *type);

/* Space-separated, from the heap. */
char *label_names(const struct record_type *type);

/* Give a type the row that is there from the start, if it has one. */
void series_open_group(struct series_store *store, const struct record_type *type);
void series_add_record(struct series_store *store, const struct record *record, size_t max_series);

/* Remove the series of processes and queues that have been idle for an hour. */
void series_expire(struct series_store *store, int64_t now_ns);
void series_release(struct series_store *store);

#endif
