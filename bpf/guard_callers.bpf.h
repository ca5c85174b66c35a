/* SPDX-License-Identifier: GPL-2.0-only */
/* What the policy allows a task, by its executable and by its unit. */
#ifndef BPF_GUARD_CALLERS_BPF_H
#define BPF_GUARD_CALLERS_BPF_H

#include "cgroups.bpf.h"
#include "guard.h"

#define MAX_PATH_DEPTH 2048

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the loader sets this */
	__type(key, struct guard_name);
	__type(value, struct guard_node);
} guard_names SEC(".maps");

struct name_walk {
	void *at;
	__u32 allowed;
	struct guard_name name;
};

static __always_inline struct guard_node *find_name(struct name_walk *walk, const void *text)
{
	__builtin_memset(walk->name.text, 0, sizeof(walk->name.text));
	bpf_probe_read_kernel_str(walk->name.text, sizeof(walk->name.text), text);
	return bpf_map_lookup_elem(&guard_names, &walk->name);
}

/*
 * A path within a filesystem is the same in every mount namespace, so a sandboxed daemon matches
 * and a container's own file does not. A file that was unlinked or renamed over keeps its name and
 * its parent, so a process that was started before an upgrade matches as the new file does.
 */
static long climb_path(__u32 depth, struct name_walk *walk)
{
	struct dentry *dentry = walk->at, *parent = BPF_CORE_READ(dentry, d_parent);
	struct guard_node *node;

	if (parent == dentry)
		return 1;
	walk->allowed = 0;
	node = find_name(walk, BPF_CORE_READ(dentry, d_name.name));
	if (!node)
		return 1;
	walk->allowed = node->allowed;
	walk->name.below = node->id;
	walk->at = parent;
	return 0;
}

static __always_inline bool is_slice(const char *name, struct name_walk *walk)
{
	long size = bpf_probe_read_kernel_str(walk->name.text, sizeof(walk->name.text), name);

	return size > (long)sizeof(".slice") &&
	       KERNEL_STRING_IS(name + size - sizeof(".slice"), ".slice");
}

/*
 * The unit is the first cgroup that is no slice. What lies below it is its own business, so a unit
 * inside a container, or of a user's manager, does not pass for the host's.
 */
static long descend_to_unit(__u32 index, struct name_walk *walk)
{
	struct cgroup *cgroup = ancestor_at(walk->at, index + 1);
	const char *name = BPF_CORE_READ(cgroup, kn, name);
	struct guard_node *node;

	if (is_slice(name, walk))
		return 0;
	node = find_name(walk, name);
	if (node)
		walk->allowed |= node->allowed;
	return 1;
}

/* The task's ACTION_BIT()s. */
__noinline int allowed_to(__u64 task_address)
{
	struct task_struct *task = (void *)task_address;
	struct cgroup *cgroup = (void *)cgroup_placing(task_address);
	struct dentry *exe = BPF_CORE_READ(task, mm, exe_file, f_path.dentry);
	struct name_walk walk = { .at = exe };

	walk.name.device = BPF_CORE_READ(exe, d_sb, s_dev);
	bpf_loop(MAX_PATH_DEPTH, climb_path, &walk, 0);
	walk.at = cgroup;
	walk.name.device = walk.name.below = 0;
	bpf_loop(level_of(cgroup), descend_to_unit, &walk, 0);
	return walk.allowed;
}

#endif
