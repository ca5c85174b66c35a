// SPDX-License-Identifier: GPL-2.0-only
#include "probes/vdso/costs.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/clocksource.h"

#define BATCHES 4
#define CALLS_PER_BATCH 8
/* Up to this many, a process's CPU clock costs about what a thread's does. */
#define FEW_THREADS 8
#define TRIAL_THREADS 128
#define TRIAL_STACK_BYTES (64 << 10)

/* The fastest batch, which nothing interrupted, less the cost of timing it. */
static int64_t time_calls(clockid_t clock)
{
	int64_t batch_ns = INT64_MAX, timing_ns = INT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t before = clock_ns(CLOCK_MONOTONIC), start = clock_ns(CLOCK_MONOTONIC), end;
		struct timespec time;

		for (int i = 0; i < CALLS_PER_BATCH; i++)
			if (syscall(SYS_clock_gettime, clock, &time))
				return 0;
		end = clock_ns(CLOCK_MONOTONIC);
		timing_ns = start - before < timing_ns ? start - before : timing_ns;
		batch_ns = end - start < batch_ns ? end - start : batch_ns;
	}
	return (batch_ns - timing_ns) / CALLS_PER_BATCH;
}

void measure_bare_costs(struct costs *costs)
{
	char *clocksource = current_clocksource();

	costs->bare_ns = time_calls(CLOCK_MONOTONIC_COARSE);
	costs->cpu_clock_ns = time_calls(CLOCK_THREAD_CPUTIME_ID);
	if (clocksource)
		measure_costs(costs, clocksource);
	free(clocksource);
}

/* The programs add the same to both calls, so the difference is what the counter's read costs. */
void measure_costs(struct costs *costs, const char *clocksource)
{
	int64_t read_ns;

	if (costs->bare_ns <= 0 ||
	    hash_map_find(&costs->fine_ns, clocksource, strlen(clocksource)) ||
	    !clocksource_is_current(clocksource))
		return;
	read_ns = time_calls(CLOCK_MONOTONIC) - time_calls(CLOCK_MONOTONIC_COARSE);
	if (clocksource_is_current(clocksource))
		*(int64_t *)hash_map_get(&costs->fine_ns, clocksource, strlen(clocksource),
					 sizeof(int64_t), NULL) =
			costs->bare_ns + (read_ns > 0 ? read_ns : 0);
}

static int64_t fine_cost_ns(struct costs *costs, const char *clocksource)
{
	const int64_t *ns;

	if (!clocksource)
		return 0;
	measure_costs(costs, clocksource);
	ns = hash_map_find(&costs->fine_ns, clocksource, strlen(clocksource));
	return ns ? *ns : 0;
}

static void *wait_for_release(void *released)
{
	sem_wait(released);
	return NULL;
}

/* The kernel visits every thread for each read. Idle ones are started to see what that takes. */
static double measure_thread_cost(void)
{
	int64_t alone_ns = time_calls(CLOCK_PROCESS_CPUTIME_ID), with_threads_ns;
	pthread_t threads[TRIAL_THREADS];
	pthread_attr_t attributes;
	sigset_t every_signal;
	sem_t released;
	int count = 0;

	sem_init(&released, 0, 0);
	sigfillset(&every_signal);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, TRIAL_STACK_BYTES);
	pthread_attr_setsigmask_np(&attributes, &every_signal);
	while (count < TRIAL_THREADS &&
	       !pthread_create(&threads[count], &attributes, wait_for_release, &released))
		count++;
	with_threads_ns = time_calls(CLOCK_PROCESS_CPUTIME_ID);
	for (int i = 0; i < count; i++)
		sem_post(&released);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_attr_destroy(&attributes);
	sem_destroy(&released);
	return count > FEW_THREADS && with_threads_ns > alone_ns
		       ? (double)(with_threads_ns - alone_ns) / count
		       : -1;
}

static int64_t process_clock_cost_ns(struct costs *costs, int64_t threads)
{
	if (threads <= FEW_THREADS)
		return costs->cpu_clock_ns;
	if (!costs->per_thread_ns)
		costs->per_thread_ns = measure_thread_cost();
	return costs->per_thread_ns < 0
		       ? 0
		       : costs->cpu_clock_ns + (int64_t)(costs->per_thread_ns * (double)threads);
}

static int64_t cost_ns(struct costs *costs, const char *clocksource, const struct vdso_key *key,
		       int64_t threads)
{
	/* That is a page fault, and trying one is fatal where the page is turned off. */
	if (key->cause == VDSO_VSYSCALL)
		return 0;
	if (key->call == VDSO_TIME || key->call == VDSO_CLOCK_GETRES)
		return costs->bare_ns;
	switch (key->clock) {
	case CLOCK_KIND_REALTIME_COARSE:
	case CLOCK_KIND_MONOTONIC_COARSE:
	case CLOCK_KIND_INVALID:
		return costs->bare_ns;
	case CLOCK_KIND_THREAD_CPUTIME:
	case CLOCK_KIND_OTHER_THREAD:
		return costs->cpu_clock_ns;
	case CLOCK_KIND_PROCESS_CPUTIME:
		return process_clock_cost_ns(costs, threads);
	case CLOCK_KIND_OTHER_PROCESS: /* whose threads were not counted */
	case CLOCK_KIND_DEVICE:
		return 0;
	default:
		return fine_cost_ns(costs, clocksource);
	}
}

struct num call_cost_ns(struct costs *costs, const char *clocksource, const struct vdso_key *key,
			int64_t threads)
{
	int64_t ns = cost_ns(costs, clocksource, key, threads);

	return NUM_IF(ns > 0, ns);
}
