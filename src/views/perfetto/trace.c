// SPDX-License-Identifier: GPL-2.0-only
#include "views/perfetto/trace.h"

#include <string.h>

uint64_t add_track(struct trace *trace, uint64_t parent, const char *name, const char *unit)
{
	write_track(++trace->last_id, parent, name, unit);
	return trace->last_id;
}

uint64_t track_named(struct trace *trace, const char *name)
{
	uint64_t *id = hash_map_get(&trace->named, name, strlen(name), sizeof(*id), NULL);

	if (!*id)
		*id = add_track(trace, 0, name, NULL);
	return *id;
}

/* A counter keeps its value until the next, so an idle stretch needs a 0. */
static void write_interval(const struct trace *trace, struct counters *counters, bool idle_after)
{
	int64_t start_ns = trace->header->record.time_ns;
	struct span span = counters->interval;

	for (size_t i = 0; span.to_ns && i < counters->count; i++) {
		double per_ns = counters->amounts[i] / (double)(span.to_ns - span.from_ns);

		write_counter(counters->first + i, add_clamped(start_ns, span.from_ns),
			      !counters->share_of_time[i] ? per_ns * NSEC_PER_SEC
			      : per_ns < 1		  ? per_ns * 100
							  : 100);
		if (idle_after)
			write_counter(counters->first + i, add_clamped(start_ns, span.to_ns), 0);
		counters->amounts[i] = 0;
	}
}

void counters_add(const struct trace *trace, struct counters *counters, const struct record *record,
		  const double *amounts)
{
	struct span next = counters->interval;

	if (next_interval(&next, trace->header, record))
		write_interval(trace, counters, next.from_ns > counters->interval.to_ns);
	counters->interval = next;
	for (size_t i = 0; i < counters->count; i++)
		counters->amounts[i] += amounts[i];
}

void counters_close(const struct trace *trace, struct counters *counters)
{
	write_interval(trace, counters, true);
}

int64_t trace_end_ns(const struct digest *digest)
{
	return add_clamped(digest->header->record.time_ns, digest->duration_ns);
}
