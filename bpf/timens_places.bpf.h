/* SPDX-License-Identifier: GPL-2.0-only */
/* Which container a process is in, and who is there with it. */
#ifndef BPF_TIMENS_PLACES_BPF_H
#define BPF_TIMENS_PLACES_BPF_H

#include "cgroups.bpf.h"
#include "timens.bpf.h"

#define PF_FORKNOEXEC 0x00000040
#define MAX_PEERS 1024

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct css_set___place {
	struct list_head tasks;
};

struct pid_namespace___place {
	struct task_struct *child_reaper;
};

struct nsproxy___place {
	struct mnt_namespace *mnt_ns;
	struct pid_namespace *pid_ns_for_children;
};

struct task_struct___place {
	struct list_head cg_list;
	struct nsproxy___place *nsproxy;
};

#pragma clang attribute pop

#define AS(type, pointer) ((struct type##___place *)(pointer))
#define LIST_IN(type, pointer, member)            \
	((struct list_head *)((char *)(pointer) + \
			      bpf_core_field_offset(struct type##___place, member)))

static __always_inline struct pid_namespace *pid_namespace_of(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *innermost = pid_number(pid, BPF_CORE_READ(pid, level));

	return BPF_CORE_READ(innermost, ns);
}

static __always_inline struct task_struct *init_of(struct task_struct *task)
{
	struct pid_namespace___place *ns = AS(pid_namespace, pid_namespace_of(task));

	return BPF_CORE_READ(ns, child_reaper);
}

static __always_inline bool lies_within(struct cgroup *cgroup, struct cgroup *other)
{
	if (level_of(cgroup) <= level_of(other) || !level_of(other))
		return cgroup == other;
	return ancestor_at(cgroup, level_of(other)) == other;
}

/* Its parent is outside its pid namespace, as with nsenter or a runtime's exec. */
static __always_inline bool has_parent_outside(struct task_struct *task)
{
	return pid_namespace_of(BPF_CORE_READ(task, real_parent)) != pid_namespace_of(task);
}

static __always_inline bool has_parents_cgroups(struct task_struct *task)
{
	return BPF_CORE_READ(task, real_parent, cgroups) == BPF_CORE_READ(task, cgroups);
}

__noinline int timens_locate(__u64 task_address, struct timens_member *member)
{
	struct task_struct *task = (void *)task_address;
	struct cgroup *cgroup = (void *)cgroup_placing(task_address);
	struct pid_namespace *pid_ns = pid_namespace_of(task);

	if (!member)
		return 0;
	member->levels_below = member->has_outside_cgroup = 0;
	/* A runtime's exec can put its command below the cgroup of the container's init. */
	if (has_parent_outside(task)) {
		struct cgroup *home = (void *)cgroup_placing((__u64)init_of(task));

		if (lies_within(cgroup, home)) {
			member->levels_below = level_of(cgroup) - level_of(home);
			cgroup = home;
		} else {
			member->has_outside_cgroup = has_parents_cgroups(task);
		}
	}
	member->place.cgroup_id = BPF_CORE_READ(cgroup, kn, id);
	member->place.hierarchy = hierarchy_of(cgroup);
	member->place.pid_ns = BPF_CORE_READ(pid_ns, ns.inum);
	return level_of(cgroup);
}

/*
 * A launcher, such as unshare --fork or nsenter, starts its children in other namespaces and stays
 * behind on purpose. A task that has ended and left its namespaces counts as one too.
 */
static __always_inline bool is_launcher(struct task_struct *task)
{
	struct nsproxy *own = BPF_CORE_READ(task, nsproxy);

	return BPF_CORE_READ(own, time_ns) != BPF_CORE_READ(own, time_ns_for_children) ||
	       BPF_CORE_READ(AS(nsproxy, own), pid_ns_for_children) != pid_namespace_of(task);
}

static __always_inline bool can_be_compared(struct task_struct *task, struct task_struct *other)
{
	return BPF_CORE_READ(other, tgid) != BPF_CORE_READ(task, tgid) &&
	       !(BPF_CORE_READ(other, flags) & PF_KTHREAD) &&
	       pid_namespace_of(other) == pid_namespace_of(task) && !is_launcher(other);
}

static long look_at_peer(__u32 index, struct list_walk *walk)
{
	struct task_struct *task = walk->task, *other;

	if (!advance(walk))
		return 1;
	other = (void *)CONTAINER(walk->at, struct task_struct___place, cg_list);
	if (BPF_CORE_READ(other, cgroups) != BPF_CORE_READ(task, cgroups) ||
	    !can_be_compared(task, other))
		return 0;
	walk->found = other;
	return 1;
}

/* The process that has been longest in the task's cgroups and pid namespace, or 0. */
__noinline __u64 timens_oldest_peer(__u64 task_address)
{
	struct task_struct *task = (void *)task_address, *init = init_of(task);
	struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct list_head *tasks = LIST_IN(css_set, set, tasks);
	struct list_walk walk = { tasks, tasks, task };

	/* In the root cgroup the list starts with every kernel thread. */
	if (BPF_CORE_READ(init, cgroups) == set && can_be_compared(task, init))
		return (__u64)init;
	bpf_loop(MAX_PEERS, look_at_peer, &walk, 0);
	return (__u64)walk.found;
}

static __always_inline struct dentry *root_of(struct task_struct *task)
{
	return BPF_CORE_READ(task, fs, root.dentry);
}

/* As in runc:[2:INIT]. */
static __always_inline bool is_runc_helper(struct task_struct *task)
{
	char start[sizeof("runc:[")] = {};

	bpf_core_read(start, sizeof(start) - 1, &task->comm);
	return KERNEL_STRING_IS(start, "runc:[");
}

/*
 * A runtime puts its own helpers in a container's cgroup, where they start on the host's time. They
 * still have the runtime's root directory, and either the container has another already, or they
 * have made the mount namespace for it. runc's go on working inside, under names of their own.
 */
__noinline int timens_is_setting_up(__u64 task_address)
{
	struct task_struct *task = (void *)task_address, *oldest;
	struct task_struct *parent = BPF_CORE_READ(task, real_parent);

	if (is_runc_helper(task))
		return true;
	if (has_parents_cgroups(task) || root_of(task) != root_of(parent))
		return false;
	if (BPF_CORE_READ(task, flags) & PF_FORKNOEXEC &&
	    BPF_CORE_READ(AS(task_struct, task), nsproxy, mnt_ns) !=
		    BPF_CORE_READ(AS(task_struct, parent), nsproxy, mnt_ns))
		return true;
	oldest = (void *)timens_oldest_peer(task_address);
	return oldest && root_of(oldest) && root_of(oldest) != root_of(task);
}

#endif
