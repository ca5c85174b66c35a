/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics that the record table describes: counters of records, and gauges of state. */
#ifndef COMMANDS_SERVE_METRICS_H
#define COMMANDS_SERVE_METRICS_H

#include "commands/serve/series.h"
#include "record/state.h"
#include "record/types/run.h"

/* Starts zeroed. */
struct metrics {
	struct header *header;
	struct series_store counters;
	struct host_state state;
};

/* The header comes first. */
void metrics_add(struct metrics *metrics, const struct record *record);
void metrics_expire(struct metrics *metrics, int64_t now_ns);

/* This counts as a scrape, after which an idle series may make way for another. */
void metrics_print(struct metrics *metrics, FILE *out);
void metrics_release(struct metrics *metrics);

/* The manual's rows for every record type. */
void print_metric_reference(FILE *out);

#endif
