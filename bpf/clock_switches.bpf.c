// SPDX-License-Identifier: GPL-2.0-only
/* Clocksource switches, and who asked for them. */
#include "clock.bpf.h"

#define SYSFS_MAGIC 0x62656572
#define FMODE_WRITE 0x2

static __always_inline int report_switch(struct clocksource *to, enum switch_cause cause)
{
	struct clock_switch_event *event = RESERVE(struct clock_switch_event, CLOCK_SWITCHED);

	if (!event)
		return 0;
	event->cause = cause;
	event->vdso = BPF_CORE_READ(to, vdso_clock_mode) != VDSO_CLOCKMODE_NONE;
	bpf_probe_read_kernel_str(event->name, sizeof(event->name), BPF_CORE_READ(to, name));
	describe_actor(&event->actor, &event->details);
	bpf_ringbuf_submit(event, 0);
	return 0;
}

/* What a write() to this descriptor asks for: SWITCH_KERNEL if nothing. */
static __always_inline enum switch_cause cause_of_write(int fd)
{
	struct file *file = (void *)file_of_current_on(fd, SYSFS_MAGIC);

	/* Anyone can open these for reading and then call write(), which fails. */
	if (!file || !(BPF_CORE_READ(file, f_mode) & FMODE_WRITE))
		return SWITCH_KERNEL;
	if (KERNEL_STRING_IS(file_name(file), "current_clocksource"))
		return SWITCH_SYSFS;
	if (KERNEL_STRING_IS(file_name(file), "unbind_clocksource"))
		return SWITCH_UNBIND;
	return SWITCH_KERNEL;
}

TRACEPOINT("clocksource_switch")
int BPF_PROG(clock_series_switch, struct clocksource *from, struct clocksource *to,
	     unsigned int cause)
{
	return report_switch(to, cause);
}

SEC("fexit/timekeeping_notify")
int BPF_PROG(clock_notify, struct clocksource *to, int error)
{
	struct task_struct *task = current_task();
	struct call call = current_call();

	if (error)
		return 0;
	if (!(READ(task, flags) & PF_KTHREAD))
		return report_switch(to, cause_of_write(CALL_ARG1(&call)));
	return report_switch(to, KERNEL_STRING_IS(task->comm, "kwatchdog") ? SWITCH_WATCHDOG
									   : SWITCH_KERNEL);
}

/* No stock tracepoint shows the switch itself. The loader finds it, and this says who asked. */
TRACEPOINT("sys_enter")
int BPF_PROG(clock_write_enter, struct pt_regs *regs)
{
	struct call call = call_from(regs);
	bool plain = call.number == SYS64_write || call.number == SYS32_write;
	__u64 length = CALL_ARG3(&call);
	struct clock_switch_event *event;
	enum switch_cause cause;

	/* The kernel refuses a longer name. */
	if (plain && length >= sizeof(event->name))
		return 0;
	cause = cause_of_write(CALL_ARG1(&call));
	if (cause == SWITCH_KERNEL)
		return 0;
	event = RESERVE(struct clock_switch_event, CLOCK_SWITCH_REQUESTED);
	if (!event)
		return 0;
	event->cause = cause;
	if (plain)
		bpf_probe_read_user(event->name, length & (sizeof(event->name) - 1),
				    (void *)CALL_ARG2(&call));
	describe_actor(&event->actor, &event->details);
	bpf_ringbuf_submit(event, 0);
	return 0;
}
