// SPDX-License-Identifier: GPL-2.0-only
#include <sys/syscall.h>
#include <unistd.h>

#include "commands/doctor/scan.h"
#include "host/clock.h"

/* Short batches, so that some escape preemption; and few, as a read can take tens of us. */
#define READS_PER_BATCH 200
#define MIN_BATCHES 3
#define BUDGET_NS (5 * NSEC_PER_MSEC)

static int read_by_syscall(clockid_t clock, struct timespec *now)
{
	return (int)syscall(SYS_clock_gettime, clock, now);
}

static int64_t time_batch(int (*read_clock)(clockid_t, struct timespec *), clockid_t clock)
{
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	struct timespec now;

	for (int i = 0; i < READS_PER_BATCH; i++)
		read_clock(clock, &now);
	return clock_ns(CLOCK_MONOTONIC) - began_ns;
}

/* With jiffies as the clocksource most batches take no time, and only the mean says anything. */
static struct num cost_of(int (*read_clock)(clockid_t, struct timespec *), clockid_t clock)
{
	int64_t least_ns = INT64_MAX, total_ns = 0, batches = 0;

	for (; batches < MIN_BATCHES || total_ns < BUDGET_NS; batches++) {
		int64_t batch_ns = time_batch(read_clock, clock);

		least_ns = batch_ns < least_ns ? batch_ns : least_ns;
		total_ns += batch_ns;
	}
	return NUM((least_ns ? least_ns : total_ns / batches) / READS_PER_BATCH);
}

struct host_read_cost measure_read_cost(void)
{
	return (struct host_read_cost){
		.read_ns = cost_of(clock_gettime, CLOCK_MONOTONIC),
		.syscall_ns = cost_of(read_by_syscall, CLOCK_MONOTONIC),
		.coarse_ns = cost_of(clock_gettime, CLOCK_MONOTONIC_COARSE),
	};
}
