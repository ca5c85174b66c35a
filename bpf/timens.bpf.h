/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_TIMENS_BPF_H
#define BPF_TIMENS_BPF_H

#include "arch.bpf.h"
#include "timens.h"

#define SEND(kind, event) send_event(&timens_data.losses, "timens\0", kind, &(event), sizeof(event))

extern struct count_data timens_data;

/* Until some process has had an offset, those that end need no looking at. */
extern __u64 timens_offsets_seen;

/* The initial namespace, once count_shifted_read() has met it. Comparing saves a guarded load. */
extern __u64 initial_timens_address;

/* The current task, which may be in a time namespace, has called clock_gettime(). */
extern int count_shifted_read(int clock_id);

static __always_inline struct time_namespace *timens_of(struct task_struct *task)
{
	struct nsproxy *nsproxy = READ(task, nsproxy);

	return READ(nsproxy, time_ns);
}

static __always_inline __u32 timens_inum(struct task_struct *task)
{
	struct time_namespace *ns = timens_of(task);

	return READ(ns, ns.inum);
}

static __always_inline bool on_host_time(struct task_struct *task)
{
	return timens_inum(task) == INITIAL_TIME_NS;
}

static __always_inline struct timens read_timens(struct time_namespace *ns)
{
	return (struct timens){
		.offsets.ns[OFFSET_MONOTONIC] = TIMESPEC_NS(ns, offsets.monotonic),
		.offsets.ns[OFFSET_BOOTTIME] = TIMESPEC_NS(ns, offsets.boottime),
		.inum = BPF_CORE_READ(ns, ns.inum),
	};
}

static __always_inline void note_offsets(const struct timens *ns)
{
	if (!offsets_are_zero(ns->offsets))
		timens_offsets_seen = true;
}

/* A main thread that has ended has no namespaces, so the next thread is read instead. */
static __always_inline struct task_struct *live_thread_of(struct task_struct *leader)
{
	void *head = (void *)BPF_CORE_READ(leader, signal) +
		     bpf_core_field_offset(struct signal_struct, thread_head);
	struct list_head *next = BPF_CORE_READ(leader, thread_node.next);

	if (!(BPF_CORE_READ(leader, flags) & PF_EXITING) || next == head)
		return leader;
	return CONTAINER(next, struct task_struct, thread_node);
}

#endif
