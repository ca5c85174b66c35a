// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program on sys_enter or sys_exit runs for every system call on the host. So there is one of
 * each, however many probes need them, and it jumps to the handler for the call's number.
 */
#include "arch.bpf.h"

#define HANDLERS                                       \
	struct {                                       \
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY); \
		__uint(max_entries, MAX_SYSCALLS);     \
		__type(key, __u32);                    \
		__type(value, __u32);                  \
	}

HANDLERS enter_handlers SEC(".maps");
HANDLERS exit_handlers SEC(".maps");

static __always_inline void dispatch(void *ctx, void *handlers, const volatile __u8 *handled,
				     __u64 number)
{
	/* On the stack, since registers that outlive a call would be saved on every run. */
	void *volatile kept_ctx;
	volatile __u32 kept_number;
	__u32 base;

	number &= ~X32_SYSCALL_BIT;
	if (number >= COMPAT_BASE || !handled[number])
		return;
	kept_ctx = ctx;
	kept_number = number;
	base = in_compat_syscall() ? COMPAT_BASE : 0;
	bpf_tail_call(kept_ctx, handlers, base + kept_number);
}

TRACEPOINT("sys_enter")
int BPF_PROG(dispatch_enter, struct pt_regs *regs, long number)
{
	dispatch(ctx, &enter_handlers, config.handled_on_entry, number);
	return 0;
}

TRACEPOINT("sys_exit")
int BPF_PROG(dispatch_exit, struct pt_regs *regs)
{
	dispatch(ctx, &exit_handlers, config.handled_on_exit, (__u32)READ(regs, orig_ax));
	return 0;
}
