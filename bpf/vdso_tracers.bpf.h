/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Clock calls that a ptrace tracer answers in the kernel's place. No hook on the call sees them,
 * and one on every system call would tax the host. But a tracee sends its tracer SIGCHLD at each
 * stop, while its registers still hold the call.
 */
#ifndef BPF_VDSO_TRACERS_BPF_H
#define BPF_VDSO_TRACERS_BPF_H

#include "vdso_count.bpf.h"

#define SIGCHLD 17
#define SIG_IGN ((void *)1)
#define SA_NOCLDSTOP 0x1
#define CLD_TRAPPED 4
#define PTRACE_EVENT_SECCOMP 7
#define PTRACE_EVENTMSG_SYSCALL_ENTRY 1
#define PTRACE_EVENTMSG_SYSCALL_EXIT 2

enum stop {
	STOP_ON_ENTRY,
	STOP_BY_SECCOMP, /* which can follow the same call's stop on entry */
	STOP_ON_EXIT,
	STOP_OTHER,
};

/* A clock call that was shown to the tracer, which may yet replace it. */
struct traced_call {
	struct vdso_key key;
	enum stop stop;
};

PER_THREAD(struct traced_call) vdso_traced SEC(".maps");

static __always_inline enum stop stop_of(struct task_struct *task)
{
	int event = READ(task, exit_code) >> 8;
	unsigned long message = READ(task, ptrace_message);

	if (event)
		return event == PTRACE_EVENT_SECCOMP ? STOP_BY_SECCOMP : STOP_OTHER;
	if (message == PTRACE_EVENTMSG_SYSCALL_ENTRY)
		return STOP_ON_ENTRY;
	return message == PTRACE_EVENTMSG_SYSCALL_EXIT ? STOP_ON_EXIT : STOP_OTHER;
}

static __always_inline void note_unseen_answer(void)
{
	__sync_fetch_and_add(&vdso_data.traced_unseen, 1);
}

TRACEPOINT("signal_generate")
int BPF_PROG(vdso_tracee_stop, int signal, struct kernel_siginfo *info)
{
	struct task_struct *task = current_task(), *leader;
	struct traced_call *earlier, now = {};
	__u32 tid = current_tid();
	bool answered = false;
	enum vdso_call which;
	struct mm_struct *mm;
	struct call call;

	if (signal != SIGCHLD || !READ(task, ptrace) || BPF_CORE_READ(info, si_code) != CLD_TRAPPED)
		return 0;
	now.stop = stop_of(task);
	if (now.stop == STOP_OTHER)
		return 0;
	leader = current_leader();
	mm = READ(task, mm);
	barrier_var(mm);
	call = current_call();
	which = call_named(call.number);
	earlier = bpf_map_lookup_elem(&vdso_traced, &tid);
	if (earlier) {
		/* Otherwise the tracer let it go with no stop on exit, replaced or not. */
		if (now.stop > earlier->stop)
			answered = which == VDSO_CALLS;
		else
			note_unseen_answer();
		now.key = earlier->key;
		bpf_map_delete_elem(&vdso_traced, &tid);
	}
	if (which != VDSO_CALLS && now.stop != STOP_ON_EXIT &&
	    task_in_scope(bpf_get_current_task())) {
		now.key = key_of(&call, mm, which, clock_of(&call, which));
		answered = calls_are_emulated(task);
		if (!answered && bpf_map_update_elem(&vdso_traced, &tid, &now, BPF_ANY))
			note_unseen_answer();
	}
	if (answered)
		count_key(leader, &now.key, call.regs, shared.epoch);
	return 0;
}

TRACEPOINT("sched_process_exit")
int vdso_tracee_exit(void *ctx)
{
	bpf_map_delete_elem(&vdso_traced, &(__u32){ current_tid() });
	return 0;
}

/* A tracer that has turned SIGCHLD off is sent none, but it must still wait for each stop. */
TRACEPOINT("sched_process_wait")
int vdso_tracer_wait(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	void *tracees = (void *)task + bpf_core_field_offset(struct task_struct, ptraced);
	struct sighand_struct *handlers;

	if (BPF_CORE_READ(task, ptraced.next) == tracees)
		return 0;
	handlers = BPF_CORE_READ(task, sighand);
	if (BPF_CORE_READ(handlers, action[SIGCHLD - 1].sa.sa_handler) == SIG_IGN ||
	    BPF_CORE_READ(handlers, action[SIGCHLD - 1].sa.sa_flags) & SA_NOCLDSTOP)
		note_unseen_answer();
	return 0;
}

#endif
