/* SPDX-License-Identifier: GPL-2.0-only */
/* Count one clock call, with its cause. Reads no clock: on the HPET that would double the harm. */
#ifndef BPF_VDSO_COUNT_BPF_H
#define BPF_VDSO_COUNT_BPF_H

#include "arch.bpf.h"
#include "backups.bpf.h"
#include "counts.bpf.h"
#include "stacks.bpf.h"
#include "vdso.h"

/* Slots are kept for keys that go on to be busy. */
#define CALLS_BEFORE_SLOT 32
#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

struct vdso_data vdso_data SEC(".data.vdso");
struct vdso_slots vdso_slots SEC(".bss.vdso");

COUNT_TABLE(struct vdso_key) vdso_counts SEC(".maps");

extern int open_cpu_span(const struct count_key *counted);

static __always_inline enum vdso_call call_named(long number)
{
	switch (number) {
	case SYS64_gettimeofday:
	case SYS32_gettimeofday:
		return VDSO_GETTIMEOFDAY;
	case SYS64_time:
	case SYS32_time:
		return VDSO_TIME;
	case SYS64_clock_getres:
	case SYS32_clock_getres:
	case SYS32_clock_getres_time64:
		return VDSO_CLOCK_GETRES;
	case SYS64_clock_gettime:
	case SYS32_clock_gettime:
	case SYS32_clock_gettime64:
		return VDSO_CLOCK_GETTIME;
	default:
		return VDSO_CALLS;
	}
}

static __always_inline int clock_of(const struct call *call, enum vdso_call which)
{
	bool names_clock = which == VDSO_CLOCK_GETTIME || which == VDSO_CLOCK_GETRES;

	return names_clock ? CALL_ARG1(call) : CLOCK_KIND_REALTIME;
}

static __always_inline enum vdso_cause cause_of(const struct call *call, struct mm_struct *mm,
						enum vdso_call which, enum clock_kind clock)
{
	const struct vdso_image *image;
	__u64 vdso, site;

	if (!clock_is_fine(clock) && !clock_is_coarse(clock))
		return VDSO_UNSUPPORTED_CLOCK;
	vdso = (__u64)READ(mm, context.vdso);
	image = READ(mm, context.vdso_image);
	site = call_site(call, vdso, image);
	if (IN_VSYSCALL_PAGE(site))
		return VDSO_VSYSCALL;
	if (!vdso)
		return VDSO_NOT_MAPPED;
	if (!site)
		return VDSO_UNKNOWN;
	if (site - vdso >= READ(image, size))
		return VDSO_BYPASSED;
	if (which == VDSO_TIME || which == VDSO_CLOCK_GETRES || clock_is_coarse(clock))
		return VDSO_UNKNOWN;
	return VDSO_FELL_BACK;
}

static __always_inline struct vdso_key key_of(const struct call *call, struct mm_struct *mm,
					      enum vdso_call which, int clock_id)
{
	enum clock_kind clock = clock_kind(clock_id);

	return (struct vdso_key){
		.call = which,
		.clock = clock,
		.cause = cause_of(call, mm, which, clock),
		.compat = call->compat,
	};
}

/* A process that is renamed or moved is described again, and tried against the filters again. */
static __always_inline __u16 current_identity(struct task_struct *leader)
{
	__u64 hash = bpf_get_current_cgroup_id(), comm[2] = {};

	bpf_core_read(comm, sizeof(comm), &leader->comm);
	for (int i = 0; i < 2; i++)
		hash = (hash * GOLDEN_RATIO_64 ^ comm[i]) * GOLDEN_RATIO_64;
	return hash >> 48;
}

static __always_inline struct count_value *
count_key(struct task_struct *leader, struct vdso_key *key, struct pt_regs *regs, __u32 epoch)
{
	struct count_value *value;

	key->identity = current_identity(leader);
	value = count_for_leader(leader, &vdso_data.counts, &vdso_counts, key, epoch);
	if (!value || !value->actor.pid)
		return value;
	if (!value->timed) {
		value->timed = true;
		open_cpu_span(&key->process);
	}
	if (config.stacks && sample_is_due(value->count))
		sample_stack(address_of(regs), key, value->count);
	return value;
}

/* Stacks are sampled by a call's ordinal in its process, so with them its threads share slots. */
static __always_inline struct vdso_tag tag_of(struct task_struct *task, struct task_struct *leader,
					      const struct call *call, enum vdso_call which,
					      int clock_id, bool stacks)
{
	struct pt_regs *regs = call->regs;
	struct vdso_tag tag;
	__u64 id;

	if (stacks) {
		id = (__u32)READ(task, tgid);
		tag.life = READ(leader, start_boottime);
		barrier_var(tag.life);
	} else {
		id = (__u32)READ(task, pid);
		tag.life = READ(task, start_boottime);
	}
	tag.caller = id << 32 | (__u32)clock_id;
	tag.life += READ(task, self_exec_id) << 48;
	if (call->compat) {
		struct mm_struct *mm = READ(task, mm);

		tag.site = call_site(call, (__u64)READ(mm, context.vdso),
				     READ(mm, context.vdso_image));
	} else {
		tag.site = READ(regs, ip);
	}
	tag.site += (__u64)(which + call->compat * VDSO_CALLS) << 60;
	return tag;
}

/* The rare paths are functions of their own, so that the usual one saves few registers. */
static __noinline int count_in_table(struct pt_regs *regs, bool compat, enum vdso_call which,
				     int clock_id, __u32 place)
{
	struct vdso_slot *slot = &vdso_slots.slots[place % (2 * VDSO_SLOTS)];
	struct call call = { .regs = regs, .compat = compat };
	struct task_struct *task = current_task(), *leader = current_leader();
	struct vdso_key key = key_of(&call, READ(task, mm), which, clock_id);
	struct count_value *value;
	struct vdso_tag tag;

	/* The emulation calls the system call's function, and vdso_vsyscall has counted that. */
	if (key.cause == VDSO_VSYSCALL) {
		/* No sys_exit follows, to take away the mark of its entry. */
		if (config.shared_signals & REFUSALS_BY_TRACEPOINT)
			leave_mark(task, MARK_SYS_EXIT);
		return 0;
	}
	value = count_key(leader, &key, regs, place / VDSO_SLOTS);
	/* One thread can name any number of clocks by a pid or a descriptor. */
	if (!value || value->count < CALLS_BEFORE_SLOT || slot->earlier || clock_id < 0 ||
	    __sync_val_compare_and_swap(&slot->earlier, 0, value->count))
		return 0;
	tag = tag_of(task, leader, &call, which, clock_id, config.stacks);
	slot->key = key;
	slot->tag.life = tag.life;
	slot->tag.site = tag.site;
	/* This is never 0, so until now the slot has matched no call. */
	__sync_lock_test_and_set(&slot->tag.caller, tag.caller);
	return 0;
}

static __noinline int sample_from_slot(const struct vdso_slot *slot, struct pt_regs *regs)
{
	struct vdso_key key = slot->key;
	struct count_value *value = bpf_map_lookup_elem(&vdso_counts, &key);

	if (value && value->actor.pid)
		sample_stack(address_of(regs), &key, slot->earlier + slot->count);
	return 0;
}

static __always_inline int count_call(struct task_struct *task, const struct call *call,
				      enum vdso_call which, int clock_id)
{
	bool stacks = config.stacks;
	struct vdso_tag tag = tag_of(task, READ(task, group_leader), call, which, clock_id, stacks);
	__u64 place = (tag.caller + tag.site) * GOLDEN_RATIO_64 >> (64 - VDSO_SLOT_BITS);
	struct vdso_slot *slot;

	/* clang would make the sum an OR, whose bounds the 6.1 verifier does not follow. */
	barrier_var(place);
	place += shared.epoch % 2 * VDSO_SLOTS;
	slot = &vdso_slots.slots[place];
	if (*(volatile __u64 *)&slot->tag.caller != tag.caller || slot->tag.life != tag.life ||
	    slot->tag.site != tag.site)
		return count_in_table(call->regs, call->compat, which, clock_id, place);
	__sync_fetch_and_add(&slot->count, 1);
	if (stacks && sample_is_due(slot->earlier + slot->count))
		sample_from_slot(slot, call->regs);
	return 0;
}

#endif
