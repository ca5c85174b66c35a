// SPDX-License-Identifier: GPL-2.0-only
#include "commands/bench/readers.h"

#include <slowpath/tsc.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/clocksource.h"
#include "probes/clock_names.h"

static struct slowpath_tsc tsc;

static int64_t timeofday_by_libc(clockid_t clock)
{
	struct timeval now;

	gettimeofday(&now, NULL);
	return now.tv_sec * NSEC_PER_SEC + now.tv_usec * NSEC_PER_USEC;
}

static int64_t timeofday_by_syscall(clockid_t clock)
{
	struct timeval now = { 0 };

	syscall(SYS_gettimeofday, &now, NULL);
	return now.tv_sec * NSEC_PER_SEC + now.tv_usec * NSEC_PER_USEC;
}

static int64_t time_by_libc(clockid_t clock)
{
	return time(NULL) * NSEC_PER_SEC;
}

static int64_t time_by_syscall(clockid_t clock)
{
	return syscall(SYS_time, NULL) * NSEC_PER_SEC;
}

static int64_t by_tsc(clockid_t clock)
{
	return slowpath_tsc_now_ns(&tsc);
}

static struct num falls_back(clockid_t clock)
{
	struct num served = read_stays_in_vdso(clock);

	return NUM_IF(served.known, !served.value);
}

static struct clock_reader *add_pair(struct clock_reader *next, struct clock_reader reader,
				     int64_t (*by_syscall)(clockid_t clock))
{
	reader.route = "vdso";
	reader.enters_kernel = falls_back(reader.id);
	*next++ = reader;
	reader.route = "syscall";
	reader.read_ns = by_syscall;
	reader.enters_kernel = NUM(true);
	*next++ = reader;
	return next;
}

size_t list_readers(struct clock_reader readers[MAX_READERS], const char **calibration)
{
	struct clock_reader *next = readers;
	struct timespec resolution;

	for (clockid_t id = 0; id <= CLOCK_TAI; id++)
		if (!clock_getres(id, &resolution))
			next = add_pair(next,
					(struct clock_reader){ clock_name(clock_kind(id)), NULL,
							       clock_ns, id,
							       NUM(ns_of(resolution)) },
					clock_syscall_ns);
	/* The vDSO treats these two as it does the clocks named. */
	next = add_pair(next,
			(struct clock_reader){ "gettimeofday", NULL, timeofday_by_libc,
					       CLOCK_REALTIME, NUM(NSEC_PER_USEC) },
			timeofday_by_syscall);
	next = add_pair(next,
			(struct clock_reader){ "time", NULL, time_by_libc, CLOCK_REALTIME_COARSE,
					       NUM(NSEC_PER_SEC) },
			time_by_syscall);
	if (slowpath_tsc_init(&tsc) == SLOWPATH_TSC_CALIBRATED)
		*next++ = (struct clock_reader){
			clock_name(CLOCK_KIND_MONOTONIC_RAW), "tsc", by_tsc, 0, NUM(1), NUM(false)
		};
	*calibration = slowpath_tsc_describe(&tsc);
	return next - readers;
}
