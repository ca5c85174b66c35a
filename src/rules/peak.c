// SPDX-License-Identifier: GPL-2.0-only
#include "rules/peak.h"

/* A timer for ten seconds fires a little late. */
#define LONGEST_SPAN_NS (PEAK_NS + PEAK_NS / 20)

static void move_to(struct peak *peak, int64_t second)
{
	if (second - peak->second > PEAK_SECONDS)
		peak->second = second - PEAK_SECONDS;
	while (peak->second < second)
		peak->seconds[++peak->second % PEAK_SECONDS] = 0;
}

static void add_in_second(struct peak *peak, int64_t second, double amount)
{
	double sum = 0.5;

	move_to(peak, second);
	peak->seconds[peak->second % PEAK_SECONDS] += amount;
	for (int i = 0; i < PEAK_SECONDS; i++)
		sum += peak->seconds[i];
	if (sum > (double)peak->most)
		peak->most = sum < 9e18 ? (int64_t)sum : INT64_MAX;
}

void peak_add(struct peak *peak, struct period span, int64_t amount)
{
	int64_t from_ns, to_ns, length_ns = span.end_ns - span.start_ns;

	if (!amount)
		return;
	if (!peak->begun)
		peak->origin_ns = span.start_ns;
	peak->begun = true;
	from_ns = span.start_ns - peak->origin_ns;
	to_ns = span.end_ns - peak->origin_ns;
	if (!length_ns)
		add_in_second(peak, from_ns / NSEC_PER_SEC, (double)amount);
	for (int turn = 0; from_ns < to_ns; turn++) {
		int64_t part_ns = NSEC_PER_SEC - from_ns % NSEC_PER_SEC;

		part_ns = part_ns < to_ns - from_ns ? part_ns : to_ns - from_ns;
		add_in_second(peak, from_ns / NSEC_PER_SEC,
			      (double)amount * (double)part_ns / (double)length_ns);
		from_ns += part_ns;
		/* Every second in the middle of a long span is alike. */
		if (turn == PEAK_SECONDS && to_ns - from_ns > 2 * PEAK_NS)
			from_ns += ((to_ns - from_ns) / PEAK_NS - 1) * PEAK_NS;
	}
	if (length_ns > LONGEST_SPAN_NS && amount > peak->most_possible)
		peak->most_possible = amount;
	if (peak->most > peak->most_possible)
		peak->most_possible = peak->most;
}
