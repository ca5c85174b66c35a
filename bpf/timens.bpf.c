// SPDX-License-Identifier: GPL-2.0-only
/* Time namespaces: offsets written, and tasks entering. */
#include "timens.bpf.h"

#define PROC_SUPER_MAGIC 0x9fa0

struct count_data timens_data SEC(".data.timens");
__u64 timens_offsets_seen;

/* The namespace that a process was in when it called setns() or execve(). */
PER_THREAD(__u32) timens_before SEC(".maps");

/* Offsets */

static __always_inline int report_write(struct time_namespace *ns, void *requests, int count,
					int error)
{
	struct timens_write_event event = { .ns = read_timens(ns), .error = -error };

	if (!task_in_scope(bpf_get_current_task()))
		return 0;
	for (int i = 0; i < count && i < OFFSET_CLOCKS; i++) {
		struct proc_timens_offset *request =
			requests + i * bpf_core_type_size(struct proc_timens_offset);
		__s64 value = TIMESPEC_NS(request, val);

		if (BPF_CORE_READ(request, clockid) == CLOCK_KIND_MONOTONIC) {
			event.requested.ns[OFFSET_MONOTONIC] = value;
			event.is_requested[OFFSET_MONOTONIC] = true;
		} else {
			event.requested.ns[OFFSET_BOOTTIME] = value;
			event.is_requested[OFFSET_BOOTTIME] = true;
		}
	}
	describe_current(&event.actor);
	SEND(TIMENS_OFFSETS_WRITTEN, event);
	return 0;
}

TRACEPOINT("timens_set_offsets")
int BPF_PROG(timens_series_write, struct time_namespace *ns, void *requests, int count, int error)
{
	return report_write(ns, (void *)address_of(requests), count, error);
}

SEC("fexit/proc_timens_set_offset")
int BPF_PROG(timens_set_offset, struct file *file, struct task_struct *target, void *requests,
	     int count, int error)
{
	return report_write(BPF_CORE_READ(target, nsproxy, time_ns_for_children),
			    (void *)address_of(requests), count, error);
}

TRACEPOINT("sys_exit")
int BPF_PROG(timens_write_exit, struct pt_regs *regs, long result)
{
	struct call call = call_from(regs);
	struct task_struct *target;
	struct proc_inode *inode;
	struct file *file;
	struct pid *pid;

	file = (void *)file_of_current_on(CALL_ARG1(&call), PROC_SUPER_MAGIC);
	if (!file)
		return 0;
	if (!KERNEL_STRING_IS(file_name(file), "timens_offsets"))
		return 0;
	inode = CONTAINER(BPF_CORE_READ(file, f_inode), struct proc_inode, vfs_inode);
	pid = BPF_CORE_READ(inode, pid);
	target = CONTAINER(BPF_CORE_READ(pid, tasks[0].first), struct task_struct, pid_links);
	return report_write(BPF_CORE_READ(target, nsproxy, time_ns_for_children), NULL, 0,
			    result < 0 ? result : 0);
}

/* Entries */

static __always_inline int report_entry(__u64 task, struct time_namespace *ns, __u32 how)
{
	struct timens_enter_event event = { .ns = read_timens(ns), .how = how };

	note_offsets(&event.ns);
	if (!task_in_scope(task))
		return 0;
	describe_task(task, &event.actor);
	SEND(TIMENS_ENTERED, event);
	return 0;
}

TRACEPOINT("timens_enter")
int BPF_PROG(timens_series_enter, struct task_struct *task, struct time_namespace *ns, __u32 how)
{
	return report_entry(address_of(task), ns, how);
}

/* Used beside fentry too: when timens_on_fork() runs, the child has no pid yet. */
TRACEPOINT("sched_process_fork")
int BPF_PROG(timens_fork, struct task_struct *parent, struct task_struct *child)
{
	struct time_namespace *ns = timens_of(child);

	if (READ(ns, ns.inum) == timens_inum(parent))
		return 0;
	return report_entry(address_of(child), ns, ENTERED_BY_FORK);
}

/* Hooked instead of its timens_commit() call, which the compiler may inline. */
SEC("fentry/timens_on_fork")
int BPF_PROG(timens_exec, struct nsproxy *nsproxy, struct task_struct *task)
{
	struct time_namespace *ns = READ(nsproxy, time_ns_for_children);

	if (address_of(task) != bpf_get_current_task() || READ(ns, ns.inum) == timens_inum(task))
		return 0;
	return report_entry(bpf_get_current_task(), ns, ENTERED_BY_EXEC);
}

static __always_inline bool is_setns(long number)
{
	return number == SYS64_setns || number == SYS32_setns;
}

SEC("fentry/timens_commit")
int BPF_PROG(timens_setns, struct task_struct *task, struct time_namespace *ns)
{
	if (!is_setns(current_call().number) || READ(ns, ns.inum) == timens_inum(task))
		return 0;
	return report_entry(bpf_get_current_task(), ns, ENTERED_BY_SETNS);
}

TRACEPOINT("sys_enter")
int BPF_PROG(timens_change_enter, struct pt_regs *regs)
{
	struct task_struct *task = current_task();
	struct nsproxy *nsproxy = READ(task, nsproxy);
	struct time_namespace *next = READ(nsproxy, time_ns_for_children);
	/* By process: a thread that calls execve() returns with the leader's id. */
	__u32 pid = READ(task, tgid), before = timens_inum(task);

	if (!is_setns(call_from(regs).number) && READ(next, ns.inum) == before)
		return 0;
	if (bpf_map_update_elem(&timens_before, &pid, &before, BPF_ANY))
		__sync_fetch_and_add(&timens_data.losses.map_full, 1);
	return 0;
}

TRACEPOINT("sys_exit")
int BPF_PROG(timens_change_exit, struct pt_regs *regs)
{
	struct task_struct *task = current_task();
	__u32 pid = READ(task, tgid);
	__u32 *before = bpf_map_lookup_elem(&timens_before, &pid);

	if (!before)
		return 0;
	if (*before != timens_inum(task))
		report_entry(bpf_get_current_task(), timens_of(task),
			     is_setns(call_from(regs).number) ? ENTERED_BY_SETNS : ENTERED_BY_EXEC);
	bpf_map_delete_elem(&timens_before, &pid);
	return 0;
}
