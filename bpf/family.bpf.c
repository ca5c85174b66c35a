// SPDX-License-Identifier: GPL-2.0-only
/* The processes that --pid names, and their descendants. */
#include "common.bpf.h"

/* An orphan's ancestry no longer shows where it came from, so it is noted at birth. */
struct pid_family family SEC(".bss.family");

static __always_inline __u64 *word_of(__u32 pid)
{
	__u64 index = pid / 64;

	/* Otherwise clang folds the mask into a form whose bounds the verifier loses. */
	barrier_var(index);
	return &family.members[index % FAMILY_WORDS];
}

static __always_inline bool is_named(struct task_struct *task, __u32 pid)
{
	if (BPF_CORE_READ(task, group_leader, start_boottime) > config.began_ns)
		return false;
	for (int i = 0; i < MAX_SCOPE_PIDS && config.pids[i]; i++)
		if (config.pids[i] == pid)
			return true;
	return false;
}

static long look_at_ancestor(__u32 depth, struct ancestor_search *search)
{
	struct task_struct *task = search->at;
	__u32 pid = visible_pid((__u64)task);

	if (!pid)
		return 1;
	search->at = BPF_CORE_READ(task, real_parent);
	if (!(*word_of(pid) >> pid % 64 & 1) && !is_named(task, pid))
		return 0;
	search->matched = true;
	return 1;
}

__noinline int task_in_family(__u64 task_address)
{
	struct ancestor_search search = { (void *)task_address };

	if (config.pids[0])
		bpf_loop(MAX_ANCESTORS, look_at_ancestor, &search, 0);
	return search.matched;
}

/* This runs before the child does. It also clears what an earlier owner of the pid left. */
TRACEPOINT("sched_process_fork")
int BPF_PROG(family_fork, struct task_struct *parent, struct task_struct *child)
{
	__u32 pid;

	if (READ(child, pid) != READ(child, tgid))
		return 0;
	pid = visible_pid(address_of(child));
	if (task_in_family(address_of(parent)))
		__sync_fetch_and_or(word_of(pid), 1ULL << pid % 64);
	else
		__sync_fetch_and_and(word_of(pid), ~(1ULL << pid % 64));
	return 0;
}
