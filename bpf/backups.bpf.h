/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * While a task is preempted inside a program, the kernel skips that program on its CPU, but no
 * other. So a busy call passes two programs, and each leaves its mark for the thread. A program
 * that finds its own mark knows that its partner was skipped in between. Threads that share a
 * slot only erase each other's marks: a call may then stay lost, but is never counted twice.
 */
#ifndef BPF_BACKUPS_BPF_H
#define BPF_BACKUPS_BPF_H

#include "common.bpf.h"
#include "backups.h"

#define MARK_SLOTS 1024

enum thread_mark {
	MARK_FENTRY,
	MARK_BACKUP_FENTRY,
	MARK_SYS_ENTER, /* or the series' tracepoint */
	MARK_SYS_EXIT,
	MARKS
};

/* Each has a cache line to itself. */
static volatile __u32 marks[MARK_SLOTS][16];

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, RECOVERABLE_MISSES);
	__type(key, __u32);
	__type(value, __u64);
} recovered_misses SEC(".maps");

/* Whether a hook of any kind saw the thread's current call begin. */
static __always_inline bool has_entry_mark(struct task_struct *task)
{
	__u32 tid = READ(task, pid), mark = marks[tid % MARK_SLOTS][0];

	return mark / MARKS == tid && mark % MARKS != MARK_SYS_EXIT;
}

/* Returns whether the thread had this very mark already. */
static __always_inline bool leave_mark(struct task_struct *task, enum thread_mark mark)
{
	__u32 tid = READ(task, pid), own = tid * MARKS + mark;
	volatile __u32 *slot = marks[tid % MARK_SLOTS];
	bool repeated = mark != MARK_FENTRY && *slot == own;

	*slot = own;
	return repeated;
}

/* One skipped run of a program did no harm. */
static __always_inline void count_recovered_miss(__u32 miss_key)
{
	__u64 *runs = bpf_map_lookup_elem(&recovered_misses, &miss_key);

	if (runs)
		__sync_fetch_and_add(runs, 1);
}

#endif
