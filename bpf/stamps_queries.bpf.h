/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Queries are taken from what stat() gave the caller: that is the same on every kernel and
 * filesystem, and looking never marks a multigrain inode as queried.
 */
#ifndef BPF_STAMPS_QUERIES_BPF_H
#define BPF_STAMPS_QUERIES_BPF_H

#include "stamps_mappings.bpf.h"

#define AT_EMPTY_PATH 0x1000
#define STATX_MTIME 0x40
/* Covers the difference between TAI and UTC. */
#define RECENT_NS (60 * NSEC_PER_SEC)

/* By device and inode; btrfs and overlayfs give stat() devices of their own, so also by inode. */
SPARSE_HASH(struct file_id, struct stamp_query, MAX_COUNT_KEYS) stamps_queries SEC(".maps");

/* The start of struct statx. This is ABI. */
struct user_statx {
	__u32 mask, blksize;
	__u64 attributes;
	__u32 nlink, uid, gid;
	__u16 mode, unused;
	__u64 ino, size, blocks, attributes_mask;
	struct {
		__s64 sec;
		__u32 nsec, reserved;
	} atime, btime, ctime, mtime;
	__u32 rdev_major, rdev_minor, dev_major, dev_minor;
};

/* What a caller was told of a file. */
struct answer {
	struct file_id id;
	struct stamps seen;
	__u64 size;
	__u32 mode;
};

/* From the layout of user space's dev_t to the kernel's. */
static __always_inline __u64 kernel_device(__u64 dev)
{
	return (dev & 0xfff00) << 12 | (dev & 0xff) | (dev >> 12 & 0xfff00);
}

#define ANSWER_FROM(stat)                                                      \
	((struct answer){ { (stat).ino, kernel_device((stat).dev) },           \
			  { (stat).mtime * NSEC_PER_SEC + (stat).mtime_nsec,   \
			    (stat).ctime * NSEC_PER_SEC + (stat).ctime_nsec }, \
			  (stat).size,                                         \
			  (stat).mode })

static __always_inline struct answer read_stat(__u64 address, bool compat)
{
	union {
		struct user_stat native;
		struct user_stat64 compat;
	} stat = {};

	if (compat) {
		bpf_probe_read_user(&stat, sizeof(stat.compat), (void *)address);
		return ANSWER_FROM(stat.compat);
	}
	bpf_probe_read_user(&stat, sizeof(stat.native), (void *)address);
	return ANSWER_FROM(stat.native);
}

static __always_inline struct answer read_statx(__u64 address)
{
	struct user_statx stat = {};

	bpf_probe_read_user(&stat, sizeof(stat), (void *)address);
	return (struct answer){ { stat.ino, stat.dev_major << 20 | stat.dev_minor },
				{ stat.mtime.sec * NSEC_PER_SEC + stat.mtime.nsec,
				  stat.ctime.sec * NSEC_PER_SEC + stat.ctime.nsec },
				stat.size,
				stat.mask & STATX_MTIME ? stat.mode : 0 };
}

/* The path is 0 for a descriptor: that is how those who share a mapping learn its size. */
static __always_inline void note_query(struct answer answer, __u64 path)
{
	struct stamp_query query = { .seen = answer.seen, .size = answer.size };
	bool recent = (__s64)bpf_ktime_get_tai_ns() - answer.seen.ctime_ns <= RECENT_NS;

	if ((answer.mode & S_IFMT) != S_IFREG)
		return;
	query.boot_ns = bpf_ktime_get_boot_ns();
	if (path)
		note_if_mapped(answer.id, &query, path);
	if (!recent)
		return;
	describe_current(&query.reader);
	store(&stamps_queries, &answer.id, &query);
	answer.id.device = 0;
	store(&stamps_queries, &answer.id, &query);
}

static __noinline int note_any_query(const struct call *call)
{
	struct answer answer;
	__u64 path = 0;

	switch (call->number) {
	case SYS64_stat:
	case SYS64_lstat:
	case SYS32_stat64:
	case SYS32_lstat64:
		path = CALL_ARG1(call);
		__attribute__((fallthrough));
	case SYS64_fstat:
	case SYS32_fstat64:
		answer = read_stat(CALL_ARG2(call), call->compat);
		break;
	case SYS64_newfstatat:
	case SYS32_fstatat64:
		path = CALL_ARG4(call) & AT_EMPTY_PATH ? 0 : CALL_ARG2(call);
		answer = read_stat(CALL_ARG3(call), call->compat);
		break;
	case SYS64_statx:
	case SYS32_statx:
		path = CALL_ARG3(call) & AT_EMPTY_PATH ? 0 : CALL_ARG2(call);
		answer = read_statx(CALL_ARG5(call));
		break;
	default:
		return 0;
	}
	note_query(answer, path);
	return 0;
}

#endif
