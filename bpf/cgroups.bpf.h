/* SPDX-License-Identifier: GPL-2.0-only */
/* A cgroup's place in its hierarchy, of either version. */
#ifndef BPF_CGROUPS_BPF_H
#define BPF_CGROUPS_BPF_H

#include "common.bpf.h"

/* Where cgroup v2 does not place a task, the v1 hierarchy that places it deepest does. */
extern __u64 cgroup_placing(__u64 task_address);

/* The lists change under these walks, which is why each is bounded and checks what it finds. */
struct list_walk {
	struct list_head *at, *head;
	struct task_struct *task;
	void *found;
};

static __always_inline bool advance(struct list_walk *walk)
{
	struct list_head *at = walk->at;

	walk->at = BPF_CORE_READ(at, next);
	return walk->at && walk->at != walk->head;
}

static __always_inline int level_of(struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, level);
}

static __always_inline int hierarchy_of(struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, root, hierarchy_id);
}

/* The root is at level 0, and the cgroup is its own last ancestor. */
static __always_inline struct cgroup *ancestor_at(struct cgroup *cgroup, __u64 level)
{
	void **ancestors = (void *)cgroup + bpf_core_field_offset(struct cgroup, ancestors);
	struct cgroup *ancestor = NULL;

	bpf_probe_read_kernel((void *)&ancestor, sizeof(void *), (const void *)(ancestors + level));
	return ancestor;
}

/* Each hierarchy numbers its cgroups afresh. That of v2 is 0. */
static __always_inline __u64 cgroup_id_of(struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, kn, id) | (__u64)hierarchy_of(cgroup)
						       << CGROUP_HIERARCHY_SHIFT;
}

#endif
