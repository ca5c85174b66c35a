// SPDX-License-Identifier: GPL-2.0-only
#include "host/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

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

struct offsets parse_offsets(const char *text)
{
	struct offsets offsets = { 0 };

	for (int clock = 0; text && clock < OFFSET_CLOCKS; clock++) {
		const char *line = strstr(text, offset_clock_name(clock));
		uint64_t seconds;
		char *rest;

		if (!line)
			continue;
		seconds = strtoll(line + strlen(offset_clock_name(clock)), &rest, 10);
		offsets.ns[clock] = (int64_t)(seconds * NSEC_PER_SEC + strtoull(rest, NULL, 10));
	}
	return offsets;
}

int64_t own_offset_ns(clockid_t clock)
{
	static struct offsets own;
	static bool known;

	/*
	 * The file describes children's namespace, which is ours as long as we have not unshared.
	 */
	if (!known) {
		char *offsets = read_text("/proc/self/timens_offsets");

		own = parse_offsets(offsets);
		known = true;
		free(offsets);
	}
	return offset_for(&own, clock_kind(clock));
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
