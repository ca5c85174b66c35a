/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_STAMPS_H
#define BPF_STAMPS_H

#include "common.h"

#define STAMP_PATH_SIZE 1024
#define NAME_SIZE 256
/* Longer than any filesystem's granularity, so an older query can cause no collision. */
#define QUERY_LIFETIME_NS 3000000000LL

struct file_id {
	__u64 inode;
	__u64 device; /* 0 where stat() and the superblock disagree about it */
};

struct stamps {
	__s64 mtime_ns, ctime_ns;
};

struct stamp_query {
	struct stamps seen;
	__u64 boot_ns, size;
	struct actor reader;
};

struct superblock {
	__u32 device;
	__u32 granularity_ns;
	__u32 multigrain;
	__u32 unused;
};

enum stamp_event_kind {
	STAMP_COLLIDED,
	STAMP_SET,
	STAMP_MAPPED,
	STAMP_RING_WRITE,
	STAMP_AIO_WRITE,
};

struct stamp_event {
	struct event_header header;
	struct actor writer;
	struct stamp_query query; /* for STAMP_SET, only the mtime that was set */
	struct superblock superblock;
	__u64 inode;
	/* NUL-ended names from the file up to its filesystem's root; or a path as given. */
	__u32 names;
	__u32 reaches_root;
	char path[STAMP_PATH_SIZE + NAME_SIZE];
};

#endif
