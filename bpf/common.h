/* SPDX-License-Identifier: GPL-2.0-only */
/* What every BPF program shares with the loader. */
#ifndef BPF_COMMON_H
#define BPF_COMMON_H

#include <linux/types.h>

#include "arch.h"

#define COMM_SIZE 16
#define MAX_SCOPE_PIDS 16
#define NO_PARENT_CGROUP (~0ULL)
/* The id of a v1 cgroup has its hierarchy's above this. */
#define CGROUP_HIERARCHY_SHIFT 48
#define MAX_CGROUP_PIECES 16384
/* The usual runtimes' names for a container's cgroup fit in one piece. */
#define CGROUP_PIECE_LENGTH 87
/* Past these, a path is too long for the kernel too, and a cgroup goes by an ancestor's. */
#define CGROUP_PATH_SIZE 4096
#define MAX_CGROUP_DEPTH (CGROUP_PATH_SIZE / 2)
/* Two intervals' keys are in a count table while the older one is read. */
#define MAX_COUNT_KEYS 131072

/*
 * The signals that the programs on clock calls can serve. They belong to two probes, each of which
 * may be off or attached elsewhere.
 */
enum shared_signal {
	CALLS_BY_FENTRY = 1,
	SHIFTED_READS_BY_FENTRY = 2,
	CALLS_BY_TRACEPOINT = 4,
	SHIFTED_READS_BY_TRACEPOINT = 8,
	REFUSALS_BY_TRACEPOINT = 16,
};

/* Fixed at load time, so that the verifier removes the filters that are not in use. */
struct config {
	__u32 pid_ns; /* slowpath's; self and pids are numbered in it */
	__u32 self;
	__u32 pids[MAX_SCOPE_PIDS];
	__u64 cgroup_root_id; /* nonzero: only what lies in cgroup_path, which starts from here */
	__u64 began_ns;	      /* a process started later has only reused one of pids */
	__u64 descendants_since_ns; /* nonzero: only what slowpath starts after this */
	char comm[COMM_SIZE];
	__u32 transitions;
	__u32 stacks;
	__u32 shared_signals;
	/* By system call number: whether it has a handler in either ABI. */
	__u8 handled_on_entry[COMPAT_BASE];
	__u8 handled_on_exit[COMPAT_BASE];
	char cgroup_path[CGROUP_PATH_SIZE]; /* each name follows one slash */
};

struct shared {
	/* Part of each count's key. The loader flips it, then reads the keys left behind. */
	__u32 epoch;
	__u32 interval;	      /* counted from 1 */
	__u32 ftrace_stopped; /* since the loader last cleared this */
};

/* The kernel has at most 2^22 pids. */
#define FAMILY_WORDS ((1 << 22) / 64)

/* The section ".bss.family": a bit for each pid, as slowpath sees it, that --pid covers. */
struct pid_family {
	__u64 members[FAMILY_WORDS];
};

/* The first member of each probe's data section, ".data.NAME". */
struct losses {
	__u64 ring_full;
	__u64 map_full;
};

/* The data section of a probe with a count table. */
struct count_data {
	struct losses losses;
	__u32 table_used[2]; /* by epoch: walking even an empty table takes a millisecond */
};

struct actor {
	__u32 pid;    /* in the initial pid namespace */
	__u32 ns_pid; /* in its own */
	__u32 parent_pid;
	__u32 unused;
	__u64 started_ns;
	__u64 cgroup_id;
	char comm[COMM_SIZE];
};

struct cgroup_piece_key {
	__u64 id;
	__u64 offset; /* in its name */
};

/* A cgroup's name ends with the first piece that is not full. */
struct cgroup_piece {
	__u64 parent_id; /* set last, so 0 while the piece is being filled in */
	char text[CGROUP_PIECE_LENGTH + 1];
};

/* The start of every key of a count table. An exec or a reused pid makes a new key. */
struct count_key {
	__u8 epoch;
	__u8 unused;
	__u16 exec_id;
	__u32 pid;
	__u64 started_ns;
};

struct count_value {
	__u64 count;
	__u64 timed; /* for the vdso probe: its process has a struct cpu_span */
	/* Zero for a process out of scope, which is kept so that it is filtered only once. */
	struct actor actor;
};

/* The start of everything in the ring buffer. */
struct event_header {
	char probe[8];
	__u32 kind;
	__u32 unused;
	__u64 boot_ns;
	__u64 tai_ns;
};

#endif
