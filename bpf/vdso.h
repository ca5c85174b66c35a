/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_VDSO_H
#define BPF_VDSO_H

#include "clockids.h"
#include "common.h"

/* As in the series' clock_syscall_enter tracepoint. */
enum vdso_call {
	VDSO_CLOCK_GETTIME,
	VDSO_GETTIMEOFDAY,
	VDSO_TIME,
	VDSO_CLOCK_GETRES,
	VDSO_CALLS
};

/* The reason, as far as the call itself shows it. */
enum vdso_cause {
	VDSO_UNSUPPORTED_CLOCK,
	VDSO_FELL_BACK, /* the vDSO could not read the clocksource */
	VDSO_BYPASSED,
	VDSO_NOT_MAPPED,
	VDSO_VSYSCALL,
	VDSO_UNKNOWN,
	VDSO_CAUSES
};

/* What a seccomp filter made of the call. */
enum vdso_outcome {
	VDSO_RAN,
	VDSO_KILLED_PROCESS,
	VDSO_KILLED_THREAD,
	VDSO_TRAPPED,
	VDSO_REFUSED, /* answered with an error number */
	VDSO_OUTCOMES
};

enum vdso_event_kind {
	VDSO_NAME_SEEN,
	VDSO_FILTER_MAY_REFUSE,
};

/* The section ".data.vdso". */
struct vdso_data {
	struct count_data counts;
	__u64 traced_unseen; /* clock calls that a tracer may have answered */
	__u64 names_dropped; /* events about processes that ran under a time offset */
};

struct vdso_key {
	struct count_key process;
	__u8 call;
	__u8 clock;
	__u8 cause;
	__u8 compat;
	__u8 outcome;
	__u8 unused;
	__u16 identity; /* a hash of the process's name and cgroup */
};

/* All that a call's key follows from, in the form that is quickest to get. */
struct vdso_tag {
	__u64 caller; /* the thread and the clock */
	__u64 life;   /* its start and its execs */
	__u64 site;   /* the address, the call and the ABI */
};

/*
 * Working out a key and finding it in a hash table costs more than the hook itself, and the
 * threads of a process would fight over the entry. So a busy thread takes a slot, a cache line,
 * for the rest of the epoch, and the loader adds that to the entry.
 */
struct vdso_slot {
	struct vdso_tag tag;
	__u64 count;
	__u64 earlier; /* the entry's count when the slot was taken; 0 while it is free */
	struct vdso_key key;
};

#define VDSO_SLOT_BITS 10
#define VDSO_SLOTS (1 << VDSO_SLOT_BITS)

/* The section ".bss.vdso". */
struct vdso_slots {
	struct vdso_slot slots[2 * VDSO_SLOTS]; /* those of epoch 0, then of epoch 1 */
};

#endif
