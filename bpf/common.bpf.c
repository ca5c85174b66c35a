// SPDX-License-Identifier: GPL-2.0-only
/* Who a task is, and whether the user asked about it. */
#include "cgroups.bpf.h"

char LICENSE[] SEC("license") = "GPL";

const volatile struct config config SEC(".rodata.config");
volatile struct shared shared SEC(".data.shared") = { .interval = 1 };

/* Loops go through bpf_loop(), whose body the verifier checks once rather than once a turn. */
struct pid_search {
	struct pid *pid;
	int found;
};

static long look_at_level(__u32 level, struct pid_search *search)
{
	struct upid *number = pid_number(search->pid, level);

	if (BPF_CORE_READ(number, ns, ns.inum) != config.pid_ns)
		return 0;
	search->found = BPF_CORE_READ(number, nr);
	return 1;
}

/* The process id as slowpath sees it, or 0. */
__noinline int visible_pid(__u64 task_address)
{
	struct task_struct *task = (void *)task_address;
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	struct pid_search search = { .pid = pid };

	bpf_loop(BPF_CORE_READ(pid, level) + 1, look_at_level, &search, 0);
	return search.found;
}

static __always_inline __u64 cgroup_of(struct task_struct *task)
{
	return (__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

__noinline int describe_task(__u64 task_address, struct actor *actor)
{
	if (!actor)
		return 0;
	identify_task((void *)task_address, actor);
	actor->cgroup_id = remember_cgroup(cgroup_placing(task_address));
	return 0;
}

static __always_inline bool comm_matches(struct task_struct *task)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	char comm[COMM_SIZE] = {};

	BPF_CORE_READ_STR_INTO(&comm, leader, comm);
	for (int i = 0; i < COMM_SIZE; i++)
		if (comm[i] != config.comm[i])
			return false;
	return true;
}

static long look_at_parent(__u32 depth, struct ancestor_search *search)
{
	struct task_struct *task = search->at;

	if (BPF_CORE_READ(task, group_leader, start_boottime) < config.descendants_since_ns)
		return 1;
	search->at = BPF_CORE_READ(task, real_parent);
	if ((__u32)visible_pid((__u64)search->at) != config.self)
		return 0;
	search->matched = true;
	return 1;
}

/* slowpath is a subreaper, so orphans stay below it and no fork needs watching. */
static __always_inline bool descends_from_self(struct task_struct *task)
{
	struct ancestor_search search = { task };

	bpf_loop(MAX_ANCESTORS, look_at_parent, &search, 0);
	return search.matched;
}

__noinline int task_in_scope(__u64 task_address)
{
	struct task_struct *task = (void *)task_address;
	__u32 pid = visible_pid(task_address);

	return pid != config.self && (!config.pids[0] || task_in_family(task_address)) &&
	       (!config.comm[0] || comm_matches(task)) &&
	       (!config.cgroup_root_id || cgroup_in_scope(cgroup_of(task))) &&
	       (!config.descendants_since_ns || descends_from_self(task));
}

static __always_inline __u64 file_behind(int fd)
{
	struct task_struct *task = current_task();
	struct files_struct *files = READ(task, files);
	struct fdtable *table = READ(files, fdt);
	__u64 file = 0;

	if ((unsigned int)fd < READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), READ(table, fd) + (unsigned int)fd);
	return file;
}

/* The address of the struct file behind a descriptor, or 0. */
__noinline __u64 file_of_current(int fd)
{
	return file_behind(fd);
}

/*
 * The same, if the file is on this kind of file system. bpf_rdonly_cast() would be cheaper, but
 * where it is missing libbpf 1.1 searches the modules for it, and fails without CAP_SYS_ADMIN.
 */
__noinline __u64 file_of_current_on(int fd, unsigned long magic)
{
	struct file *file = (void *)file_behind(fd);

	return file_system_magic(file) == magic ? (__u64)file : 0;
}
