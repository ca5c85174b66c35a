/* SPDX-License-Identifier: GPL-2.0-only */
/* A Perfetto trace while it is written, as the subjects' tracks see it. */
#ifndef VIEWS_PERFETTO_TRACE_H
#define VIEWS_PERFETTO_TRACE_H

#include "views/digest/digest.h"
#include "views/perfetto/tracks.h"

#define MAX_COUNTERS 8

struct trace {
	struct header *header;
	uint64_t last_id;
	struct hash_map named; /* of ids */
};

/* Rates with consecutive ids. An interval's values are written once the next one begins. */
struct counters {
	uint64_t first;
	size_t count;
	bool share_of_time[MAX_COUNTERS]; /* its amounts are nanoseconds, shown in percent */
	struct span interval;
	double amounts[MAX_COUNTERS];
};

struct track_ops {
	size_t state_size;
	/* Gets every record. Returns whether it needs no instant. */
	bool (*take)(struct trace *trace, void *state, const struct record *record);
	void (*finish)(struct trace *trace, void *state, const struct digest *digest);
	void (*release)(void *state); /* may be NULL */
};

uint64_t add_track(struct trace *trace, uint64_t parent, const char *name, const char *unit);
/* A track at the top level, declared when it is first asked for. */
uint64_t track_named(struct trace *trace, const char *name);
int64_t trace_end_ns(const struct digest *digest);

/* The record's amounts, one for each of the counters. */
void counters_add(const struct trace *trace, struct counters *counters, const struct record *record,
		  const double *amounts);
void counters_close(const struct trace *trace, struct counters *counters);

#endif
