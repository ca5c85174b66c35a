// SPDX-License-Identifier: GPL-2.0-only
#include "host/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf/clockids.h"
#include "host/files.h"
#include "util/base.h"

int64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return ns_of(now);
}

int64_t clock_syscall_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	syscall(SYS_clock_gettime, clock, &now);
	return ns_of(now);
}

int64_t timens_offset_ns(const char *offsets, const char *name)
{
	const char *line = offsets ? strstr(offsets, name) : NULL;
	int64_t seconds;
	char *rest;

	if (!line)
		return 0;
	seconds = strtoll(line + strlen(name), &rest, 10);
	return (int64_t)((uint64_t)seconds * NSEC_PER_SEC + strtoull(rest, NULL, 10));
}

int64_t own_offset_ns(clockid_t clock)
{
	static int64_t monotonic_ns, boottime_ns;
	static bool known;

	/* The file describes children's namespace, which is ours as long as we have not unshared.
	 */
	if (!known) {
		char *offsets = read_text("/proc/self/timens_offsets");

		monotonic_ns = timens_offset_ns(offsets, "monotonic");
		boottime_ns = timens_offset_ns(offsets, "boottime");
		known = true;
		free(offsets);
	}
	if (clock_has_monotonic_offset(clock_kind(clock)))
		return monotonic_ns;
	return clock_has_boottime_offset(clock_kind(clock)) ? boottime_ns : 0;
}

int64_t host_clock_ns(clockid_t clock)
{
	int64_t offset_ns = own_offset_ns(clock);

	return clock_ns(clock) - offset_ns;
}

/* The coarse clocks change together, so reads within one tick differ by just the offset. */
int64_t realtime_offset_ns(void)
{
	for (;;) {
		int64_t monotonic = host_clock_ns(CLOCK_MONOTONIC_COARSE);
		int64_t real = clock_ns(CLOCK_REALTIME_COARSE);

		if (monotonic == host_clock_ns(CLOCK_MONOTONIC_COARSE))
			return real - monotonic;
	}
}

/* It is a whole number of seconds, so read until the bracket is tight enough to round. */
int64_t tai_offset_ns(void)
{
	for (;;) {
		int64_t before = clock_ns(CLOCK_REALTIME);
		int64_t difference = clock_ns(CLOCK_TAI) - before;

		if (magnitude(clock_ns(CLOCK_REALTIME) - before) < NSEC_PER_SEC / 4)
			return (difference + (difference < 0 ? -1 : 1) * NSEC_PER_SEC / 2) /
			       NSEC_PER_SEC * NSEC_PER_SEC;
	}
}
