// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/identity.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/proc_stat.h"
#include "util/base.h"

/* Readers in two time namespaces round a start time differently. */
static bool same_start(int64_t a_ns, int64_t b_ns)
{
	return magnitude(subtract_clamped(a_ns, b_ns)) < NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
}

int identity_open(struct identity *identity)
{
	int pidfd = (int)syscall(SYS_pidfd_open, (pid_t)identity->pid, 0);
	struct proc_stat stat;
	struct stat status;

	/* A thread that has been given the number makes it EINVAL or ENOENT. */
	if (pidfd < 0)
		return errno == EINVAL || errno == ENOENT ? -ESRCH : -errno;
	/* Checked after opening: from then on the pidfd cannot come to mean another process. */
	if (fstat(pidfd, &status) || proc_stat_read((pid_t)identity->pid, &stat) ||
	    !same_start(stat.started_ns, identity->started_ns) ||
	    (identity->serial && identity->serial != (int64_t)status.st_ino) ||
	    poll(&(struct pollfd){ pidfd, POLLIN }, 1, 0) > 0) {
		close(pidfd);
		return -ESRCH;
	}
	identity->serial = (int64_t)status.st_ino;
	return pidfd;
}

bool identity_lives(struct identity identity)
{
	int pidfd = identity.pid ? identity_open(&identity) : -ESRCH;

	if (pidfd >= 0)
		close(pidfd);
	return pidfd != -ESRCH;
}

bool same_identity(const struct identity *a, const struct identity *b)
{
	return a->pid == b->pid && same_start(a->started_ns, b->started_ns) &&
	       (!a->serial || !b->serial || a->serial == b->serial);
}

struct identity own_identity(void)
{
	struct identity self = { .pid = getpid() };
	struct proc_stat stat = { 0 };
	int pidfd;

	proc_stat_read(getpid(), &stat);
	self.started_ns = stat.started_ns;
	pidfd = identity_open(&self);
	if (pidfd >= 0)
		close(pidfd);
	return self;
}
