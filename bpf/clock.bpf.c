// SPDX-License-Identifier: GPL-2.0-only
/* Steps of CLOCK_REALTIME, and steering through adjtimex. */
#include "clock.bpf.h"
#include "timens.h"

#define ADJ_SETOFFSET 0x0100
#define ADJ_OFFSET_SS_READ 0xa001

struct clock_data clock_data SEC(".data.clock");

/* CLOCK_TAI less CLOCK_MONOTONIC, which only steps and TAI changes move. */
struct offset_sample {
	__s64 offset_ns;
	__u64 error_ns;
};

struct pending_call {
	struct adjustment request;
	struct offset_sample before;
	__u32 may_step;
};

PER_THREAD(struct pending_call) clock_pending SEC(".maps");

/* Steps */

static __always_inline enum step_cause cause_of_call(long number)
{
	switch (number) {
	case SYS64_clock_settime:
	case SYS32_clock_settime:
	case SYS32_clock_settime64:
		return STEP_CLOCK_SETTIME;
	case SYS64_settimeofday:
	case SYS32_settimeofday:
		return STEP_SETTIMEOFDAY;
	case SYS32_stime:
		return STEP_STIME;
	case SYS64_adjtimex:
	case SYS64_clock_adjtime:
	case SYS32_adjtimex:
	case SYS32_clock_adjtime:
	case SYS32_clock_adjtime64:
		return STEP_ADJTIMEX;
	default:
		return STEP_KERNEL;
	}
}

static __always_inline enum step_cause cause_of_current(void)
{
	struct task_struct *task = current_task();

	return READ(task, flags) & PF_KTHREAD ? STEP_KERNEL : cause_of_call(current_call().number);
}

/* Before Linux 6.2, what unshare --time runs is not in the namespace, though its children are. */
static __always_inline bool has_time_namespace(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	return bpf_core_field_exists(struct nsproxy, time_ns_for_children) &&
	       BPF_CORE_READ(task, nsproxy, time_ns_for_children) &&
	       BPF_CORE_READ(task, nsproxy, time_ns_for_children, ns.inum) != INITIAL_TIME_NS;
}

/* A tai_ns of 0 is now. */
static __always_inline void report_step(enum step_cause cause, __s64 delta_ns, __u64 error_ns,
					__u64 tai_ns)
{
	struct clock_step_event *event = RESERVE(struct clock_step_event, CLOCK_STEPPED);

	if (!event)
		return;
	event->cause = cause;
	event->delta_ns = delta_ns;
	event->error_ns = error_ns;
	if (tai_ns)
		event->header.tai_ns = tai_ns;
	/* The tick inserts leap seconds, on top of whichever task is running. */
	if (cause != STEP_LEAP_SECOND && cause != STEP_RESUME) {
		describe_actor(&event->actor, &event->details);
		event->in_time_namespace = has_time_namespace();
	}
	bpf_ringbuf_submit(event, 0);
}

TRACEPOINT("timekeeping_step")
int BPF_PROG(clock_series_step, __s64 delta_ns, unsigned int cause)
{
	enum step_cause why = cause == 2   ? STEP_LEAP_SECOND
			      : cause == 3 ? STEP_RESUME
					   : cause_of_current();

	report_step(why, delta_ns, 0, 0);
	return 0;
}

/* Every change to the timekeeper passes here, under its lock, about once a tick. */
SEC("fentry/update_vsyscall")
int BPF_PROG(clock_update, struct timekeeper *tk)
{
	__s64 delta_ns = READ(tk, offs_real) - clock_data.offs_real;
	enum step_cause cause;

	if (delta_ns && clock_data.offsets_known) {
		if (READ(tk, offs_boot) != clock_data.offs_boot)
			cause = STEP_RESUME;
		else if (READ(tk, offs_tai) == clock_data.offs_tai)
			cause = STEP_LEAP_SECOND;
		else
			cause = cause_of_current();
		/* The helper would still give the time before the step. */
		report_step(cause, delta_ns, 0, bpf_ktime_get_ns() + READ(tk, offs_tai));
	}
	clock_data.offs_real = READ(tk, offs_real);
	clock_data.offs_boot = READ(tk, offs_boot);
	clock_data.offs_tai = READ(tk, offs_tai);
	clock_data.offsets_known = true;
	return 0;
}

/* Steering */

/* struct __kernel_timex and struct old_timex32, as far as tick. These are ABI. */
struct timex64 {
	__u32 modes;
	__s64 offset, freq, maxerror, esterror;
	__s32 status;
	__s64 constant, precision, tolerance, time[2], tick;
};

struct timex32 {
	__u32 modes;
	__s32 offset, freq, maxerror, esterror, status, constant, precision, tolerance, time[2],
		tick;
};

#define ADJUSTMENT(timex)                                                                  \
	((struct adjustment){ (timex).modes, (timex).status, (timex).offset, (timex).freq, \
			      (timex).constant, (timex).tick })

static __always_inline bool only_reads(const struct adjustment *request)
{
	return !request->modes || request->modes == ADJ_OFFSET_SS_READ;
}

static __always_inline void report_adjustment(const struct adjustment *request)
{
	struct clock_adjust_event *event;

	if (only_reads(request))
		return;
	event = RESERVE(struct clock_adjust_event, CLOCK_ADJUSTED);
	if (!event)
		return;
	event->request = *request;
	describe_actor(&event->actor, &event->details);
	bpf_ringbuf_submit(event, 0);
}

static __always_inline struct adjustment kernel_adjustment(const void *address)
{
	struct timex64 timex = {};

	bpf_probe_read_kernel(&timex, sizeof(timex), address);
	return ADJUSTMENT(timex);
}

/* A note outlives its call if the kernel skipped the hook on the way out. */
static __always_inline void forget_pending(void)
{
	bpf_map_delete_elem(&clock_pending, &(__u32){ current_tid() });
}

static __always_inline void note_pending(const struct pending_call *pending)
{
	__u32 tid = current_tid();

	if (bpf_map_update_elem(&clock_pending, &tid, pending, BPF_ANY))
		__sync_fetch_and_add(&clock_data.losses.map_full, 1);
}

static __always_inline bool take_pending(struct pending_call *pending)
{
	__u32 tid = current_tid();
	struct pending_call *noted = bpf_map_lookup_elem(&clock_pending, &tid);

	if (!noted)
		return false;
	*pending = *noted;
	bpf_map_delete_elem(&clock_pending, &tid);
	return true;
}

TRACEPOINT("timekeeping_adjtimex")
int BPF_PROG(clock_series_adjust, const void *timex)
{
	struct adjustment request = kernel_adjustment(timex);

	report_adjustment(&request);
	return 0;
}

/* The call overwrites the request with the clock's state, so it is noted on the way in. */
SEC("fentry/do_adjtimex")
int BPF_PROG(clock_adjust_entry, const void *timex)
{
	struct pending_call pending = { .request = kernel_adjustment(timex) };

	if (only_reads(&pending.request))
		forget_pending();
	else
		note_pending(&pending);
	return 0;
}

SEC("fexit/do_adjtimex")
int BPF_PROG(clock_adjust_return, const void *timex, int result)
{
	struct pending_call pending;

	if (take_pending(&pending) && result >= 0)
		report_adjustment(&pending.request);
	return 0;
}

/* Steps and steering from the system calls alone */

static __always_inline struct offset_sample sample_offset(void)
{
	struct offset_sample best = { .error_ns = ~0ULL };

	/* An interrupt can land between the reads, so keep the tightest of three tries. */
	for (int try = 0; try < 3; try++) {
		__u64 before = bpf_ktime_get_ns();
		__u64 tai = bpf_ktime_get_tai_ns();
		__u64 width = bpf_ktime_get_ns() - before;

		if (width < best.error_ns)
			best = (struct offset_sample){ tai - before - width / 2, width + 1 };
	}
	return best;
}

static __always_inline struct adjustment user_adjustment(const struct call *call, __u64 address)
{
	struct timex32 narrow = {};
	struct timex64 wide = {};

	if (takes_time32(call)) {
		bpf_probe_read_user(&narrow, sizeof(narrow), (void *)address);
		return ADJUSTMENT(narrow);
	}
	bpf_probe_read_user(&wide, sizeof(wide), (void *)address);
	return ADJUSTMENT(wide);
}

TRACEPOINT("sys_enter")
int BPF_PROG(clock_set_enter, struct pt_regs *regs)
{
	struct call call = call_from(regs);
	struct pending_call pending = { .may_step = true };

	forget_pending();
	if (cause_of_call(call.number) == STEP_ADJTIMEX) {
		bool names_clock = call.number != SYS64_adjtimex && call.number != SYS32_adjtimex;

		if (names_clock && (int)CALL_ARG1(&call) != 0)
			return 0;
		pending.request =
			user_adjustment(&call, names_clock ? CALL_ARG2(&call) : CALL_ARG1(&call));
		if (only_reads(&pending.request))
			return 0;
		pending.may_step = !!(pending.request.modes & ADJ_SETOFFSET);
	} else if (cause_of_call(call.number) == STEP_CLOCK_SETTIME && (int)CALL_ARG1(&call) != 0) {
		return 0;
	}
	if (pending.may_step)
		pending.before = sample_offset();
	note_pending(&pending);
	return 0;
}

static __always_inline void report_measured_step(struct pt_regs *regs, struct offset_sample before)
{
	struct offset_sample after = sample_offset();
	__s64 delta_ns = after.offset_ns - before.offset_ns;
	__s64 error_ns = after.error_ns + before.error_ns;

	/* settimeofday() with only a time zone moves nothing. */
	if (delta_ns > error_ns || -delta_ns > error_ns)
		report_step(cause_of_call(call_from(regs).number), delta_ns, error_ns, 0);
}

TRACEPOINT("sys_exit")
int BPF_PROG(clock_set_exit, struct pt_regs *regs, long result)
{
	struct pending_call pending;

	if (!take_pending(&pending) || result < 0)
		return 0;
	if (pending.may_step)
		report_measured_step(regs, pending.before);
	report_adjustment(&pending.request);
	return 0;
}
