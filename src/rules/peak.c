// SPDX-License-Identifier: GPL-2.0-only
#include "rules/peak.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A timer for ten seconds fires a little late. */
#define LONGEST_SPAN_NS (PEAK_NS + PEAK_NS / 20)
/* Timers differ by less than this from one interval to the next. */
#define JITTER_NS (NSEC_PER_SEC / 20)
/* More than this between two spans is an interval in which nothing happened. */
#define IDLE_NS (NSEC_PER_SEC / 4)

struct piece {
	struct period span;
	double amount;
};

static int64_t length_of(const struct piece *piece)
{
	return piece->span.end_ns - piece->span.start_ns;
}

static void raise_to(int64_t *most, double amount)
{
	if (amount + 0.5 > (double)*most)
		*most = amount < 9e18 ? (int64_t)(amount + 0.5) : INT64_MAX;
}

static double spread_from(const struct peak *peak, int64_t start_ns)
{
	int64_t end_ns = add_clamped(start_ns, PEAK_NS);
	double sum = 0;

	for (const struct piece *piece = peak->recent; piece < peak->recent + peak->count;
	     piece++) {
		int64_t from_ns = piece->span.start_ns > start_ns ? piece->span.start_ns : start_ns;
		int64_t to_ns = piece->span.end_ns < end_ns ? piece->span.end_ns : end_ns;

		if (to_ns - from_ns == length_of(piece))
			sum += piece->amount;
		else if (to_ns > from_ns)
			sum += piece->amount * (double)(to_ns - from_ns) / (double)length_of(piece);
	}
	return sum;
}

/* The worst ten seconds begin as a span begins, or end as one ends. */
static void spread_latest(struct peak *peak)
{
	const struct piece *latest = &peak->recent[peak->count - 1];

	raise_to(&peak->most, spread_from(peak, latest->span.end_ns - PEAK_NS));
	for (const struct piece *piece = peak->recent; piece < latest; piece++)
		if (latest->span.start_ns - piece->span.start_ns < PEAK_NS &&
		    latest->span.end_ns - piece->span.start_ns > PEAK_NS)
			raise_to(&peak->most, spread_from(peak, piece->span.start_ns));
}

/* The earliest piece that the same ten seconds can touch as this one. */
static size_t first_in_reach(const struct peak *peak, size_t last)
{
	size_t first = 0;

	while (first < last && peak->recent[last].span.start_ns - peak->recent[first].span.end_ns >=
				       PEAK_NS - JITTER_NS)
		first++;
	return first;
}

/* For each nanosecond. */
static double steady_rate(const struct peak *peak, size_t first, size_t last)
{
	double rate = INFINITY;

	for (size_t i = first; i <= last; i++) {
		const struct piece *piece = &peak->recent[i];

		if (!length_of(piece) || length_of(piece) > LONGEST_SPAN_NS ||
		    (i > first && piece->span.start_ns - piece[-1].span.end_ns > IDLE_NS))
			return 0;
		rate = fmin(rate, piece->amount / (double)length_of(piece));
	}
	return rate;
}

/* A burst can fill every span that it touches, so a steady rate must show in one span more. */
static double bunched_until(const struct peak *peak, size_t last)
{
	size_t first = first_in_reach(peak, last);
	int64_t beyond_ns =
		peak->recent[last].span.end_ns - peak->recent[first].span.start_ns - PEAK_NS;
	double steady = fmax(first ? steady_rate(peak, first - 1, last) : 0,
			     last + 1 < peak->count ? steady_rate(peak, first, last + 1) : 0);
	double sum = 0;

	for (size_t i = first; i <= last; i++)
		sum += peak->recent[i].amount;
	return beyond_ns > 0 ? sum - steady * (double)beyond_ns : sum;
}

static void forget_old_pieces(struct peak *peak)
{
	size_t first = first_in_reach(peak, peak->count - 1), old = first ? first - 1 : 0;

	peak->count -= old;
	memmove(peak->recent, peak->recent + old, peak->count * sizeof(*peak->recent));
}

void peak_add(struct peak *peak, struct period span, int64_t amount)
{
	if (!amount)
		return;
	peak->recent =
		must_have(reallocarray(peak->recent, peak->count + 1, sizeof(*peak->recent)));
	peak->recent[peak->count++] = (struct piece){ span, (double)amount };
	spread_latest(peak);
	if (peak->count > 1)
		raise_to(&peak->settled_possible, bunched_until(peak, peak->count - 2));
	peak->most_possible =
		peak->most > peak->settled_possible ? peak->most : peak->settled_possible;
	raise_to(&peak->most_possible, bunched_until(peak, peak->count - 1));
	forget_old_pieces(peak);
}

void peak_release(struct peak *peak)
{
	free(peak->recent);
}
