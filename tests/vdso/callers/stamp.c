// SPDX-License-Identifier: GPL-2.0-only
/* A library that reads clocks. */
#include "stamp.h"

#include <sys/syscall.h>
#include <unistd.h>

FRAME long stamp_directly(void)
{
	struct timespec now;

	return syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) ? 0 : now.tv_nsec;
}

FRAME long stamp_through_libc(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : now.tv_nsec;
}

static FRAME long private_stamp(void)
{
	struct timespec now;

	return syscall(SYS_clock_gettime, CLOCK_REALTIME, &now) ? 0 : now.tv_nsec;
}

FRAME long stamp_privately(void)
{
	return private_stamp() + 1;
}
