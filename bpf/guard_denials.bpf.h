/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The latest denials. A ring buffer would have one reader and fill up without one; any number can
 * follow this array, and each learns from the numbers what it has missed.
 */
#ifndef BPF_GUARD_DENIALS_BPF_H
#define BPF_GUARD_DENIALS_BPF_H

#include "actor_details.bpf.h"
#include "cgroups.bpf.h"
#include "guard.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, GUARD_COUNTS);
	__type(key, __u32);
	__type(value, __u64);
} guard_counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, GUARD_DENIAL_SLOTS);
	__type(key, __u32);
	__type(value, struct guard_denial);
} guard_denials SEC(".maps");

/* Returns the new count. */
static __always_inline __u64 count_one(__u32 key)
{
	__u64 *count = bpf_map_lookup_elem(&guard_counts, &key);

	return count ? __sync_fetch_and_add(count, 1) + 1 : 0;
}

struct cgroup_walk {
	struct guard_denial *denial;
	struct cgroup *leaf;
};

static long append_cgroup_name(__u32 index, struct cgroup_walk *walk)
{
	struct cgroup *cgroup = ancestor_at(walk->leaf, index + 1);
	struct guard_denial *denial = walk->denial;
	__u64 length = denial->cgroup_length;
	long size;

	if (length >= GUARD_CGROUP_SIZE)
		return 1;
	denial->cgroup[length] = '/';
	size = bpf_probe_read_kernel_str(denial->cgroup + length + 1, GUARD_NAME_SIZE,
					 BPF_CORE_READ(cgroup, kn, name));
	denial->cgroup_length += size;
	return 0;
}

static __always_inline void describe_caller(struct guard_denial *denial)
{
	__u64 task = bpf_get_current_task();
	struct cgroup_walk walk = { denial, (void *)cgroup_placing(task) };

	identify_task((void *)task, &denial->actor);
	describe_current_details(&denial->details);
	denial->on_cgroup_v1 = !!hierarchy_of(walk.leaf);
	denial->cgroup_length = 0;
	denial->cgroup[0] = '/';
	denial->cgroup[1] = '\0';
	bpf_loop(level_of(walk.leaf), append_cgroup_name, &walk, 0);
}

__noinline int record_denial(enum guard_action action, enum guard_route route, bool audit)
{
	__u64 number = count_one(COUNT_DENIALS), before;
	__u32 slot = number % GUARD_DENIAL_SLOTS;
	struct guard_denial *denial = bpf_map_lookup_elem(&guard_denials, &slot);

	if (!denial)
		return 0;
	/* A task can be preempted here for a whole lap. The later one then goes unrecorded. */
	before = denial->number;
	if (before > number ||
	    __sync_val_compare_and_swap(&denial->number, before, SLOT_BUSY) != before)
		return 0;
	denial->header.boot_ns = bpf_ktime_get_boot_ns();
	denial->header.tai_ns = bpf_ktime_get_tai_ns();
	denial->action = action;
	denial->route = route;
	denial->audit = audit;
	describe_caller(denial);
	__sync_lock_test_and_set(&denial->number, number);
	return 0;
}

#endif
