/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HOST_MOUNTS_H
#define HOST_MOUNTS_H

#include <stdbool.h>
#include <stdint.h>

struct mount {
	uint64_t id;
	uint32_t device;  /* as the kernel numbers it */
	const char *root; /* the part of the filesystem that is mounted */
	const char *point;
	const char *type;
	const char *options; /* the superblock's, comma-separated */
};

/* A line of a mountinfo file, which then holds the text. */
bool parse_mount(char *line, struct mount *mount);

typedef void mount_callback(void *context, const struct mount *mount);

/* Visit this process's mounts, from /proc/self/mountinfo, without touching any of them. */
int for_each_mount(mount_callback *visit, void *context);

/* The same for a process as /proc names it. Returns false, silently, if they cannot be read. */
bool for_each_mount_of(const char *process, mount_callback *visit, void *context);

#endif
