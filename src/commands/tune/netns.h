/* SPDX-License-Identifier: GPL-2.0-only */
/* Network namespaces, named so that a later run can find them again. */
#ifndef COMMANDS_TUNE_NETNS_H
#define COMMANDS_TUNE_NETNS_H

#include <stdint.h>
#include <sys/types.h>

struct netns {
	int64_t inode;
	int64_t cookie; /* an inode number is reused once its namespace is gone, and this is not */
};

/* The inode number of a process's namespace, or 0 if it may not be seen. Pid 0 is slowpath. */
int64_t netns_inode(pid_t pid);

/* The namespace that slowpath is in now. */
struct netns netns_current(void);

/*
 * Move there until netns_leave(); a cookie of 0 matches any. Returns -ENODEV, without a message,
 * if no process is in the namespace and `ip netns` does not know it.
 */
int netns_enter(struct netns ns);
void netns_leave(void);

#endif
