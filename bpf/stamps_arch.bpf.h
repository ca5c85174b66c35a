/* SPDX-License-Identifier: GPL-2.0-only */
/* x86: the system calls on files that only the stamps probe watches. */
#ifndef BPF_STAMPS_ARCH_BPF_H
#define BPF_STAMPS_ARCH_BPF_H

#include "arch.bpf.h"

enum file_syscall {
	SYS64_open = 2,
	SYS64_ioctl = 16,
	SYS64_io_submit = 209,
	SYS64_openat = 257,
	SYS64_fallocate = 285,

	SYS32_open = COMPAT_BASE + 5,
	SYS32_ioctl = COMPAT_BASE + 54,
	SYS32_ftruncate = COMPAT_BASE + 93,
	SYS32_sendfile = COMPAT_BASE + 187,
	SYS32_ftruncate64 = COMPAT_BASE + 194,
	SYS32_stat64 = COMPAT_BASE + 195,
	SYS32_lstat64 = COMPAT_BASE + 196,
	SYS32_fstat64 = COMPAT_BASE + 197,
	SYS32_sendfile64 = COMPAT_BASE + 239,
	SYS32_io_submit = COMPAT_BASE + 248,
	SYS32_openat = COMPAT_BASE + 295,
	SYS32_fstatat64 = COMPAT_BASE + 300,
	SYS32_splice = COMPAT_BASE + 313,
	SYS32_fallocate = COMPAT_BASE + 324,
	SYS32_pwritev = COMPAT_BASE + 334,
	SYS32_copy_file_range = COMPAT_BASE + 377,
	SYS32_pwritev2 = COMPAT_BASE + 379,
};

/* struct stat64 as a 32-bit process has it. This is ABI. */
struct user_stat64 {
	__u64 dev;
	__u32 padding, short_ino, mode, nlink, uid, gid;
	__u64 rdev;
	__u32 more_padding;
	__u64 size;
	__u32 blksize;
	__u64 blocks;
	__u32 atime, atime_nsec, mtime, mtime_nsec, ctime, ctime_nsec;
	__u64 ino;
} __attribute__((packed, aligned(8)));

#endif
