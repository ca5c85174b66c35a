// SPDX-License-Identifier: GPL-2.0-only
#include "host/file_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "util/base.h"

#define USUAL_LIMIT 1024

static struct rlimit other_limit; /* zero unless the limit was raised */

/* The lowest limit that leaves this many descriptors free. */
static rlim_t limit_for(size_t count)
{
	int fd = 0;

	for (; count; fd++)
		count -= fcntl(fd, F_GETFD) < 0;
	return fd;
}

int require_free_descriptors(size_t count)
{
	rlim_t needed = limit_for(count);
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= needed)
		return 0;
	if (!other_limit.rlim_max)
		other_limit = limit;
	limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_max >= needed && !setrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	needed = (needed / USUAL_LIMIT + 1) * USUAL_LIMIT;
	return fail(
		EMFILE,
		"the limit of %ju open files is too low for the probes; raise it with ulimit -n %ju, or with LimitNOFILE=%ju in a systemd unit",
		(uintmax_t)limit.rlim_max, (uintmax_t)needed, (uintmax_t)needed);
}

void swap_file_limits(void)
{
	struct rlimit wanted = other_limit;

	if (wanted.rlim_max)
		prlimit(0, RLIMIT_NOFILE, &wanted, &other_limit);
}
