// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/netns.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/privileges.h"
#include "record/types/process.h"

#define OWN_NETNS "/proc/self/ns/net"

static int home = -1;

int64_t netns_inode(pid_t pid)
{
	struct stat status;

	if (stat(pid ? format_text("/proc/%d/ns/net", pid).text : OWN_NETNS, &status))
		return 0;
	return (int64_t)status.st_ino;
}

struct netns netns_current(void)
{
	struct netns ns = { .inode = netns_inode(0) };
	int any = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (any >= 0) {
		getsockopt(any, SOL_SOCKET, SO_NETNS_COOKIE, &ns.cookie,
			   &(socklen_t){ sizeof(ns.cookie) });
		close(any);
	}
	return ns;
}

/* Every namespace's file is on one device. */
static bool is_namespace(const struct stat *status, int64_t inode)
{
	struct stat own;

	return (int64_t)status->st_ino == inode && !stat(OWN_NETNS, &own) &&
	       status->st_dev == own.st_dev;
}

static int open_if_it_is(const char *path, int64_t inode)
{
	struct stat status;
	int fd;

	if (stat(path, &status) || !is_namespace(&status, inode))
		return -1;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || (!fstat(fd, &status) && is_namespace(&status, inode)))
		return fd;
	close(fd);
	return -1;
}

static int open_namespace(int64_t inode)
{
	/* Each of a device's queues asks in turn. */
	static struct text512 latest;
	int fd = open_if_it_is(latest.text, inode);
	glob_t found;

	if (fd >= 0 || glob("{/run/netns/*,/proc/[0-9]*/ns/net}", GLOB_BRACE, NULL, &found))
		return fd;
	for (size_t i = 0; fd < 0 && i < found.gl_pathc; i++) {
		latest = format_text("%s", found.gl_pathv[i]);
		fd = open_if_it_is(latest.text, inode);
	}
	globfree(&found);
	return fd;
}

static int move_to(int64_t inode)
{
	int fd, error = 0;

	/* Without these, a namespace that is out of sight would pass for one that is gone. */
	if (!has_capability(CAP_SYS_ADMIN) || !has_capability(CAP_SYS_PTRACE))
		return fail(EPERM,
			    "entering network namespace %" PRId64
			    " needs CAP_SYS_ADMIN and CAP_SYS_PTRACE; run slowpath with sudo",
			    inode);
	fd = open_namespace(inode);
	if (fd < 0)
		return -ENODEV;
	home = open(OWN_NETNS, O_RDONLY | O_CLOEXEC);
	/* The first call proves that the way back is open. */
	if (home < 0 || setns(home, CLONE_NEWNET) || setns(fd, CLONE_NEWNET)) {
		error = fail(EPERM, "cannot enter network namespace %" PRId64 ": %s", inode,
			     strerror(errno));
		if (home >= 0)
			close(home);
		home = -1;
	}
	close(fd);
	return error;
}

int netns_enter(struct netns ns)
{
	int error = ns.inode == netns_inode(0) ? 0 : move_to(ns.inode);

	if (error || !ns.cookie || ns.cookie == netns_current().cookie)
		return error;
	netns_leave();
	return -ENODEV;
}

void netns_leave(void)
{
	if (home < 0)
		return;
	if (setns(home, CLONE_NEWNET)) {
		log_error("cannot return to slowpath's own network namespace: %s", strerror(errno));
		exit(EXIT_CANNOT_RUN);
	}
	close(home);
	home = -1;
}
