/* SPDX-License-Identifier: GPL-2.0-only */
/* System call numbers of x86-64 and its i386 emulation. The rest of x86 is in arch.bpf.h. */
#ifndef BPF_ARCH_H
#define BPF_ARCH_H

#define ABI_NATIVE_NAME "x86_64"
#define ABI_COMPAT_NAME "i386"
/* As audit and seccomp number them. */
#define ABI_NATIVE_ID 0xc000003eU
#define ABI_COMPAT_ID 0x40000003U
/* A function that only kernels with the 32-bit emulation have. */
#define COMPAT_FUNCTION "ia32_setup_frame"

#define IN_VSYSCALL_PAGE(address) (((address) & ~0xfffULL) == 0xffffffffff600000ULL)

/* DWARF's register numbers, by the size of a word. */
#define DWARF_REGISTERS 17
#define DWARF_FP(word_size) ((word_size) == 4 ? 5 : 6)
#define DWARF_SP(word_size) ((word_size) == 4 ? 4 : 7)
#define DWARF_IP(word_size) ((word_size) == 4 ? 8 : 16)

/* Programs of the x32 ABI add this to the native numbers. */
#define X32_SYSCALL_BIT 0x40000000

/* One numbering for both ABIs: the 32-bit one is moved up by COMPAT_BASE. */
#define COMPAT_BASE 512
#define MAX_SYSCALLS (2 * COMPAT_BASE)

enum syscall {
	SYS64_write = 1,
	SYS64_close = 3,
	SYS64_stat = 4,
	SYS64_fstat = 5,
	SYS64_lstat = 6,
	SYS64_pwrite64 = 18,
	SYS64_writev = 20,
	SYS64_sendfile = 40,
	SYS64_execve = 59,
	SYS64_ftruncate = 77,
	SYS64_gettimeofday = 96,
	SYS64_prctl = 157,
	SYS64_adjtimex = 159,
	SYS64_settimeofday = 164,
	SYS64_time = 201,
	SYS64_futex = 202,
	SYS64_timer_settime = 223,
	SYS64_clock_settime = 227,
	SYS64_clock_gettime = 228,
	SYS64_clock_getres = 229,
	SYS64_clock_nanosleep = 230,
	SYS64_epoll_wait = 232,
	SYS64_newfstatat = 262,
	SYS64_splice = 275,
	SYS64_utimensat = 280,
	SYS64_epoll_pwait = 281,
	SYS64_timerfd_settime = 286,
	SYS64_pwritev = 296,
	SYS64_clock_adjtime = 305,
	SYS64_setns = 308,
	SYS64_seccomp = 317,
	SYS64_execveat = 322,
	SYS64_copy_file_range = 326,
	SYS64_pwritev2 = 328,
	SYS64_statx = 332,
	SYS64_io_uring_enter = 426,
	SYS64_epoll_pwait2 = 441,
	SYS64_futex_waitv = 449,
	SYS64_futex_wait = 455,

	SYS32_write = COMPAT_BASE + 4,
	SYS32_close = COMPAT_BASE + 6,
	SYS32_execve = COMPAT_BASE + 11,
	SYS32_time = COMPAT_BASE + 13,
	SYS32_stime = COMPAT_BASE + 25,
	SYS32_gettimeofday = COMPAT_BASE + 78,
	SYS32_settimeofday = COMPAT_BASE + 79,
	SYS32_adjtimex = COMPAT_BASE + 124,
	SYS32_writev = COMPAT_BASE + 146,
	SYS32_prctl = COMPAT_BASE + 172,
	SYS32_pwrite64 = COMPAT_BASE + 181,
	SYS32_futex = COMPAT_BASE + 240,
	SYS32_epoll_wait = COMPAT_BASE + 256,
	SYS32_timer_settime = COMPAT_BASE + 260,
	SYS32_clock_settime = COMPAT_BASE + 264,
	SYS32_clock_gettime = COMPAT_BASE + 265,
	SYS32_clock_getres = COMPAT_BASE + 266,
	SYS32_clock_nanosleep = COMPAT_BASE + 267,
	SYS32_epoll_pwait = COMPAT_BASE + 319,
	SYS32_timerfd_settime = COMPAT_BASE + 325,
	SYS32_clock_adjtime = COMPAT_BASE + 343,
	SYS32_setns = COMPAT_BASE + 346,
	SYS32_seccomp = COMPAT_BASE + 354,
	SYS32_execveat = COMPAT_BASE + 358,
	SYS32_statx = COMPAT_BASE + 383,
	SYS32_clock_gettime64 = COMPAT_BASE + 403,
	SYS32_clock_settime64 = COMPAT_BASE + 404,
	SYS32_clock_adjtime64 = COMPAT_BASE + 405,
	SYS32_clock_getres_time64 = COMPAT_BASE + 406,
	SYS32_clock_nanosleep_time64 = COMPAT_BASE + 407,
	SYS32_timer_settime64 = COMPAT_BASE + 409,
	SYS32_timerfd_settime64 = COMPAT_BASE + 411,
	SYS32_futex_time64 = COMPAT_BASE + 422,
	SYS32_io_uring_enter = COMPAT_BASE + 426,
	SYS32_epoll_pwait2 = COMPAT_BASE + 441,
	SYS32_futex_waitv = COMPAT_BASE + 449,
	SYS32_futex_wait = COMPAT_BASE + 455,
};

#define GETTIME_CALLS SYS64_clock_gettime, SYS32_clock_gettime, SYS32_clock_gettime64
/* All that the vDSO stands in for. */
#define CLOCK_CALLS                                                                            \
	GETTIME_CALLS, SYS64_gettimeofday, SYS64_time, SYS64_clock_getres, SYS32_gettimeofday, \
		SYS32_time, SYS32_clock_getres, SYS32_clock_getres_time64

/* The 32-bit calls below this number take 32-bit time structures. */
#define SYS32_FIRST_TIME64 SYS32_clock_gettime64

#endif
