// SPDX-License-Identifier: GPL-2.0-only
/* The hooks on clock calls that enter the kernel. */
#include "seccomp.bpf.h"
#include "backups.bpf.h"
#include "timens.bpf.h"
#include "vdso_count.bpf.h"
#include "vdso_tracers.bpf.h"

#define EFAULT 14
#define ERESTARTSYS 512
#define SIGSYS 31
#define SYS_SECCOMP 1
#define SYS_USER_DISPATCH 2
#define SECCOMP_MODE_DEAD 3
#define PF_SIGNALED 0x00000400

static __always_inline int count_for_probes(struct task_struct *task, const struct call *call,
					    enum vdso_call which, enum shared_signal calls,
					    enum shared_signal shifted_reads)
{
	int clock_id = clock_of(call, which);
	__u32 shared_signals = config.shared_signals;

	if (shared_signals & shifted_reads && which == VDSO_CLOCK_GETTIME &&
	    (__u64)timens_of(task) != initial_timens_address)
		count_shifted_read(clock_id);
	return shared_signals & calls ? count_call(task, call, which, clock_id) : 0;
}

/* The series */

TRACEPOINT("clock_syscall_enter")
int BPF_PROG(vdso_series, unsigned int which, int clock_id)
{
	struct task_struct *task = current_task();
	struct call call = current_call();

	if (config.shared_signals & REFUSALS_BY_TRACEPOINT)
		leave_mark(task, MARK_SYS_ENTER);
	return count_call(task, &call, which, clock_id);
}

/* fentry */

static __always_inline int by_fentry(struct task_struct *task, struct pt_regs *regs, bool compat,
				     enum vdso_call which)
{
	struct call call = { .regs = regs, .compat = compat };

	return count_for_probes(task, &call, which, CALLS_BY_FENTRY, SHIFTED_READS_BY_FENTRY);
}

static __noinline int count_skipped_call(struct pt_regs *regs, bool compat, enum vdso_call which,
					 enum recoverable_miss miss_key)
{
	count_recovered_miss(miss_key);
	return by_fentry(current_task(), regs, compat, which);
}

#define ENTRY(section, name, compat, which)                  \
	section int BPF_PROG(name, struct pt_regs *regs)     \
	{                                                    \
		struct task_struct *task = current_task();   \
		leave_mark(task, MARK_FENTRY);               \
		return by_fentry(task, regs, compat, which); \
	}                                                    \
	struct semicolon

#define BACKUP(section, name, compat, which, miss_key)                     \
	section int BPF_PROG(name, struct pt_regs *regs)                   \
	{                                                                  \
		if (leave_mark(current_task(), MARK_BACKUP_FENTRY))        \
			count_skipped_call(regs, compat, which, miss_key); \
		return 0;                                                  \
	}                                                                  \
	struct semicolon

ENTRY(FENTRY_NATIVE("clock_gettime"), vdso_gettime, false, VDSO_CLOCK_GETTIME);
ENTRY(FENTRY_NATIVE("gettimeofday"), vdso_timeofday, false, VDSO_GETTIMEOFDAY);
ENTRY(FENTRY_NATIVE("time"), vdso_time, false, VDSO_TIME);
ENTRY(FENTRY_NATIVE("clock_getres"), vdso_getres, false, VDSO_CLOCK_GETRES);
ENTRY(FENTRY_COMPAT("sys_clock_gettime32"), vdso32_gettime, true, VDSO_CLOCK_GETTIME);
ENTRY(FENTRY_COMPAT("sys_clock_gettime"), vdso32_gettime64, true, VDSO_CLOCK_GETTIME);
ENTRY(FENTRY_COMPAT("compat_sys_gettimeofday"), vdso32_timeofday, true, VDSO_GETTIMEOFDAY);
ENTRY(FENTRY_COMPAT("sys_time32"), vdso32_time, true, VDSO_TIME);
ENTRY(FENTRY_COMPAT("sys_clock_getres_time32"), vdso32_getres, true, VDSO_CLOCK_GETRES);
ENTRY(FENTRY_COMPAT("sys_clock_getres"), vdso32_getres64, true, VDSO_CLOCK_GETRES);

BACKUP(FENTRY_NATIVE("clock_gettime"), backup_gettime, false, VDSO_CLOCK_GETTIME, MISSED_GETTIME);
BACKUP(FENTRY_NATIVE("gettimeofday"), backup_timeofday, false, VDSO_GETTIMEOFDAY, MISSED_TIMEOFDAY);
BACKUP(FENTRY_COMPAT("sys_clock_gettime32"), backup32_gettime, true, VDSO_CLOCK_GETTIME,
       MISSED_GETTIME32);
BACKUP(FENTRY_COMPAT("sys_clock_gettime"), backup32_gettime64, true, VDSO_CLOCK_GETTIME,
       MISSED_GETTIME32_TIME64);

/* Stock tracepoints */

static __always_inline int by_tracepoint(struct task_struct *task, struct pt_regs *regs)
{
	struct call call = call_from(regs);

	return count_for_probes(task, &call, call_named(call.number), CALLS_BY_TRACEPOINT,
				SHIFTED_READS_BY_TRACEPOINT);
}

TRACEPOINT("sys_enter")
int BPF_PROG(vdso_enter, struct pt_regs *regs)
{
	struct task_struct *task = current_task();

	if (leave_mark(task, MARK_SYS_ENTER))
		count_recovered_miss(MISSED_SYS_EXIT);
	return by_tracepoint(task, regs);
}

/* Other ways in */

/* A call to the legacy vsyscall page arrives as a page fault, not as a system call. */
TRACEPOINT("emulate_vsyscall")
int BPF_PROG(vdso_vsyscall, int number)
{
	struct vdso_key key = {
		.call = number == VSYSCALL_TIME ? VDSO_TIME : VDSO_GETTIMEOFDAY,
		.clock = CLOCK_KIND_REALTIME,
		.cause = VDSO_VSYSCALL,
	};

	if (number == VSYSCALL_TIME || number == VSYSCALL_GETTIMEOFDAY)
		count_key(current_leader(), &key, current_regs(), shared.epoch);
	return 0;
}

/* seccomp, and syscall user dispatch */

/* They run before sys_enter, so no other hook sees a call that they stop. */
static __always_inline int count_blocked(enum vdso_outcome outcome)
{
	struct task_struct *task = current_task(), *leader = current_leader();
	struct mm_struct *mm = READ(task, mm);
	enum vdso_call which;
	struct vdso_key key;
	struct call call;
	bool borrowed;

	/*
	 * Older kernels trace an exit once the task has let go of its memory. It then runs on a
	 * borrowed mm, which is still its own unless it has slept. Finding the call within that
	 * mm's vDSO shows that it is; not finding it there shows nothing.
	 */
	if (!mm)
		mm = READ(leader, mm);
	borrowed = !mm;
	if (borrowed)
		mm = READ(task, active_mm);
	/* Before the branches below, for the reason given at current_leader(). */
	barrier_var(mm);
	call = current_call();
	which = call_named(call.number);
	if (which == VDSO_CALLS)
		return 0;
	key = key_of(&call, mm, which, clock_of(&call, which));
	if (borrowed && (key.cause == VDSO_BYPASSED || key.cause == VDSO_NOT_MAPPED))
		key.cause = VDSO_UNKNOWN;
	key.outcome = outcome;
	count_key(leader, &key, call.regs, shared.epoch);
	return 0;
}

/* A kill, or a trap that is blocked or ignored, has reset the handler by now. */
TRACEPOINT("signal_generate")
int BPF_PROG(vdso_sigsys, int signal, struct kernel_siginfo *info)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	int code = signal == SIGSYS ? BPF_CORE_READ(info, si_code) : 0;
	bool handled;

	if (code != SYS_SECCOMP && code != SYS_USER_DISPATCH)
		return 0;
	handled = BPF_CORE_READ(task, sighand, action[SIGSYS - 1].sa.sa_handler);
	return count_blocked(handled || code == SYS_USER_DISPATCH ? VDSO_TRAPPED
								  : VDSO_KILLED_PROCESS);
}

/* Strict mode, and a filter that kills one thread of several, exit without a signal. */
TRACEPOINT("sched_process_exit")
int BPF_PROG(vdso_exit, struct task_struct *task)
{
	bool alone;

	if (!bpf_core_field_exists(task->seccomp.mode) ||
	    READ(task, seccomp.mode) != SECCOMP_MODE_DEAD || READ(task, flags) & PF_SIGNALED)
		return 0;
	alone = READ(task, pid) == READ(task, tgid) && !BPF_CORE_READ(task, signal, live.counter);
	return count_blocked(alone ? VDSO_KILLED_PROCESS : VDSO_KILLED_THREAD);
}

/*
 * A call that a filter or its supervisor answered. With a success, it has cost at least as much as
 * one that ran. A trap or a kill leaves the call's number as the result, and is counted above.
 */
static __noinline int count_answered(void)
{
	struct pt_regs *regs = current_regs();
	long result = READ(regs, ax);

	if (result == (long)READ(regs, orig_ax) || result == -ERESTARTSYS)
		return 0;
	if (result >= 0 && IN_VSYSCALL_PAGE(READ(regs, ip)))
		return 0;
	return count_blocked(result < 0 ? VDSO_REFUSED : VDSO_RAN);
}

SEC("fexit/__secure_computing")
int vdso_answered(void *ctx)
{
	__u64 result = 0;

	bpf_get_func_ret(ctx, &result);
	return (int)result ? count_answered() : 0;
}

/* The same function from Linux 7.3. */
SEC("fexit/__seccomp_permit_syscall")
int BPF_PROG(vdso_forbidden, bool permitted)
{
	return permitted ? 0 : count_answered();
}

/* On stock tracepoints, a call that leaves the kernel unseen was skipped, or was answered. */
TRACEPOINT("sys_exit")
int BPF_PROG(backup_exit, struct pt_regs *regs, long result)
{
	struct task_struct *task = current_task();
	bool entered = has_entry_mark(task), repeated = leave_mark(task, MARK_SYS_EXIT);

	if (entered || calls_are_emulated(task))
		return 0;
	if (config.shared_signals & REFUSALS_BY_TRACEPOINT &&
	    !always_allows(BPF_CORE_READ(task, seccomp.filter), call_from(regs).number)) {
		/* The call may have run, and another thread have erased its mark. */
		if ((result < 0 && result != -EFAULT) || repeated)
			count_answered();
		return 0;
	}
	/* A call that a tracer answers has no sys_enter either. A trap returns its number. */
	if (!repeated || result < 0 || result == (long)READ(regs, orig_ax) || READ(task, ptrace) ||
	    !(config.shared_signals & (CALLS_BY_TRACEPOINT | SHIFTED_READS_BY_TRACEPOINT)))
		return 0;
	count_recovered_miss(MISSED_SYS_ENTER);
	return by_tracepoint(task, regs);
}
