// SPDX-License-Identifier: GPL-2.0-only
/* The cgroup that tells whose a task is. The guard's object links this file too. */
#include "cgroups.bpf.h"

#define MAX_HIERARCHIES 64

static long look_at_hierarchy(__u32 index, struct list_walk *walk)
{
	struct cgrp_cset_link *link;
	struct cgroup *cgroup;

	if (!advance(walk))
		return 1;
	link = CONTAINER(walk->at, struct cgrp_cset_link, cgrp_link);
	cgroup = BPF_CORE_READ(link, cgrp);
	if (level_of(cgroup) > level_of(walk->found) ||
	    (level_of(cgroup) == level_of(walk->found) &&
	     hierarchy_of(cgroup) < hierarchy_of(walk->found)))
		walk->found = cgroup;
	return 0;
}

__noinline __u64 cgroup_placing(__u64 task_address)
{
	struct css_set *set = BPF_CORE_READ((struct task_struct *)task_address, cgroups);
	struct list_head *links = (void *)set + bpf_core_field_offset(struct css_set, cgrp_links);
	struct list_walk walk = { links, links, .found = BPF_CORE_READ(set, dfl_cgrp) };

	if (!level_of(walk.found))
		bpf_loop(MAX_HIERARCHIES, look_at_hierarchy, &walk, 0);
	return (__u64)walk.found;
}
