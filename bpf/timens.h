/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_TIMENS_H
#define BPF_TIMENS_H

#include "common.h"
#include "offsets.h"

/* The initial namespaces have fixed inode numbers. */
#define INITIAL_TIME_NS 0xeffffffaU
#define INITIAL_PID_NS 0xeffffffcU

struct timens {
	struct offsets offsets;
	__u32 inum;
	__u32 unused;
};

enum timens_event_kind {
	TIMENS_OFFSETS_WRITTEN,
	TIMENS_ENTERED,
	TIMENS_MISMATCHED,
};

struct timens_write_event {
	struct event_header header;
	struct actor actor;
	struct timens ns; /* after the write */
	struct offsets requested;
	__u16 is_requested[OFFSET_CLOCKS];
	__s32 error;
};

/* As in the series' timens_enter tracepoint. */
enum timens_entry {
	ENTERED_BY_FORK,
	ENTERED_BY_SETNS,
	ENTERED_BY_EXEC,
	TIMENS_ENTRIES
};

struct timens_enter_event {
	struct event_header header;
	struct actor actor;
	struct timens ns;
	__u32 how;
	__u32 unused;
};

enum timens_operation {
	APPLIED_TO_READ,
	APPLIED_TO_NANOSLEEP,
	APPLIED_TO_TIMERFD,
	APPLIED_TO_POSIX_TIMER,
	APPLIED_TO_FUTEX,
	APPLIED_TO_DEADLINE, /* by some other call, such as io_uring's */
	APPLIED_TO_UPTIME,
	TIMENS_OPERATIONS
};

struct timens_key {
	struct count_key process;
	__s64 offset_ns;
	__s64 observed_ns; /* the namespace's value less the host's */
	__u32 inum;
	__u8 operation;
	__u8 clock;
	__u8 observed;
	__u8 unused;
};

#define MAX_OUTSIDE_GROUPS 16384

/* A container is the processes that share both a cgroup and a pid namespace. */
struct timens_place {
	__u64 cgroup_id;
	__u32 hierarchy; /* as in /proc/PID/cgroup, where 0 is cgroup v2 */
	__u32 pid_ns;
};

/* From the scan: one process, or the oldest of several that are alike. */
struct timens_member {
	struct actor actor;
	struct timens own;
	struct timens for_children;
	struct timens_place place;
	__u32 levels_below; /* from the place's cgroup down to its own */
	__u16 in_scope;
	__u16 is_self;
	__u16 exempt; /* it launches or sets up others, so it need not share their time */
	__u16 has_outside_cgroup; /* it entered only the pid namespace, as with nsenter -p */
	__u64 processes;
};

/* A process has ended on other offsets than its container's oldest. */
struct timens_mismatch_event {
	struct event_header header;
	struct timens_member ended;
	struct timens_member oldest;
};

#endif
