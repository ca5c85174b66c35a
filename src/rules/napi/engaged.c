// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/engaged.h"

#include <math.h>

#include "rules/napi/queues.h"

bool was_suspended(const struct napi_activity *totals)
{
	return totals->suspends.value || totals->suspended_ns.value;
}

double unseen_packets(const struct napi_activity *totals, int64_t lost_polls)
{
	double polls = (double)totals->polls_busy.value + (double)totals->polls_softirq.value +
		       (double)totals->polls_thread.value;

	return (double)lost_polls * (polls ? fmax((double)activity_packets(totals) / polls, 1) : 1);
}

/*
 * Episodes also begin and end while softirq delivers every packet. The proof is that busy polls
 * deliver, or that the application polls between its batches and so has caught up.
 */
bool suspension_engaged(const struct napi_activity *totals, int64_t lost_polls,
			int64_t lost_batches)
{
	double packets = (double)activity_packets(totals) + unseen_packets(totals, lost_polls);
	double batches = (double)totals->batches.value;

	if (!was_suspended(totals) || activity_packets(totals) < MIN_PACKETS_FOR_VERDICT)
		return false;
	/* It takes a packet to make a batch, and most skipped runs are of other system calls. */
	batches = fmax(batches, fmin(batches + (double)lost_batches, packets));
	return (double)totals->packets_busy_poll.value >= packets / 10 ||
	       (totals->polls_busy.value && (double)totals->polls_busy.value >= batches / 4);
}
