// SPDX-License-Identifier: GPL-2.0-only
#include "host/timens.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/clock.h"
#include "util/text.h"

int write_offsets(const struct offsets *offsets)
{
	char *text = NULL;
	int fd = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC), error = 0;

	if (fd < 0)
		return -errno;
	for (int clock = 0; clock < OFFSET_CLOCKS; clock++) {
		struct timespec offset = timespec_of(offsets->ns[clock]);

		append(&text, "%s %ld %ld\n", offset_clock_name(clock), offset.tv_sec,
		       offset.tv_nsec);
	}
	if (dprintf(fd, "%s", text) < 0)
		error = -errno;
	free(text);
	close(fd);
	return error;
}

int enter_new_namespace(const struct offsets *offsets)
{
	int error = unshare(CLONE_NEWTIME) ? -errno : write_offsets(offsets), fd;

	if (error)
		return error;
	fd = open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	error = setns(fd, CLONE_NEWTIME) ? -errno : 0;
	close(fd);
	return error;
}
