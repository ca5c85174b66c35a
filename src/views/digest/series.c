// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/series.h"

#define FINEST_NS (100 * NSEC_PER_USEC)
/* Keeps the end of the last bucket within 64 bits. */
#define LONGEST_RUN_NS (INT64_MAX / 4)

static int64_t within(int64_t value, int64_t low, int64_t high)
{
	return value < low ? low : value > high ? high : value;
}

static unsigned int doublings_for(int64_t duration_ns)
{
	unsigned int doublings = 0;

	while ((FINEST_NS << doublings) * SERIES_BUCKETS < duration_ns)
		doublings++;
	return doublings;
}

static void widen(struct series *series, int64_t duration_ns)
{
	for (; (FINEST_NS << series->doublings) * SERIES_BUCKETS < duration_ns; series->doublings++)
		for (size_t i = 0; i < SERIES_BUCKETS; i++)
			series->amounts[i] =
				i < SERIES_BUCKETS / 2
					? series->amounts[2 * i] + series->amounts[2 * i + 1]
					: 0;
}

void series_add(struct series *series, struct span span, double amount)
{
	int64_t width_ns, at;
	double per_ns;

	if (span.from_ns >= span.to_ns) {
		span.to_ns = span.to_ns ? span.to_ns : 1;
		span.from_ns = span.to_ns - 1;
	}
	widen(series, span.to_ns);
	width_ns = FINEST_NS << series->doublings;
	per_ns = amount / (double)(span.to_ns - span.from_ns);
	at = span.from_ns;
	for (int64_t bucket = at / width_ns; amount && at < span.to_ns; bucket++) {
		int64_t next = within((bucket + 1) * width_ns, at, span.to_ns);

		series->amounts[bucket] += (float)(per_ns * (double)(next - at));
		at = next;
	}
}

struct series series_over(const struct series *series, int64_t duration_ns)
{
	struct series widened = *series;

	widen(&widened, duration_ns);
	return widened;
}

size_t bucket_count(int64_t duration_ns)
{
	return (duration_ns - 1) / (FINEST_NS << doublings_for(duration_ns)) + 1;
}

struct span bucket_span(size_t bucket, int64_t duration_ns)
{
	int64_t width_ns = FINEST_NS << doublings_for(duration_ns);
	int64_t from_ns = (int64_t)bucket * width_ns;

	return (struct span){ from_ns, within(from_ns + width_ns, 0, duration_ns) };
}

int64_t time_in_run(const struct header *header, const struct record *record)
{
	return within(record->time_ns - header->record.time_ns, 0, LONGEST_RUN_NS);
}

int64_t interval_of(const struct header *header)
{
	return header->interval_ns.value > 0
		       ? within(header->interval_ns.value, NSEC_PER_MSEC, LONGEST_RUN_NS)
		       : NSEC_PER_SEC;
}

bool next_interval(struct span *latest, const struct header *header, const struct record *record)
{
	int64_t now_ns = time_in_run(header, record), interval_ns = interval_of(header);
	int64_t gap_ns = now_ns - latest->to_ns;

	/* One interval's records are written in a burst, and its timer may be late. */
	if (latest->to_ns && gap_ns < interval_ns / 10)
		return false;
	latest->from_ns =
		gap_ns < interval_ns + interval_ns / 2 ? latest->to_ns : now_ns - interval_ns;
	latest->to_ns = now_ns ? now_ns : 1;
	return true;
}
