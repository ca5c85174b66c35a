// SPDX-License-Identifier: GPL-2.0-only
/*
 * The only hook that sees seccomp refuse a call runs for every system call of every sandboxed
 * process. So filters are read as they are installed, to learn whether that hook is needed.
 */
#include "seccomp.bpf.h"

#include "seccomp.h"
#include "vdso.h"

#define PR_SET_SECCOMP 22
#define SECCOMP_RET_ACTION_FULL 0xffff0000U
#define SECCOMP_RET_ERRNO 0x00050000U
#define SECCOMP_RET_USER_NOTIF 0x7fc00000U
#define SECCOMP_RET_TRACE 0x7ff00000U
/* Offsets in struct seccomp_data. */
#define DATA_NUMBER 0
#define DATA_ARCH 4
/* A chain has at most 32,768 instructions, and each filter counts for five or more. */
#define MAX_FILTERS 8192

volatile struct filter_data filter_data SEC(".data.vdso_filters");

static const __u16 clock_calls[] = { CLOCK_CALLS };

struct filter_run {
	struct seccomp_filter *filter;
	struct classic_instruction *next;
	__u64 number, accumulator, may_refuse;
};

struct classic_instruction {
	__u16 code;
	__u8 if_true, if_false;
	__u32 constant;
};

/* A filter that looks at more than the call's number and ABI is taken to refuse it. */
static long run_instruction(__u32 index, struct filter_run *run)
{
	__u32 value = run->accumulator, number = run->number, action;
	struct classic_instruction now;
	bool holds;

	run->may_refuse = true;
	if (bpf_probe_read_kernel(&now, sizeof(now), run->next++))
		return 1;
	switch (now.code) {
	case BPF_LD | BPF_W | BPF_ABS:
		if (now.constant == DATA_NUMBER)
			run->accumulator = number % COMPAT_BASE;
		else if (now.constant == DATA_ARCH)
			run->accumulator = number < COMPAT_BASE ? ABI_NATIVE_ID : ABI_COMPAT_ID;
		else
			return 1;
		return 0;
	case BPF_ALU | BPF_AND | BPF_K:
		run->accumulator = value & now.constant;
		return 0;
	case BPF_JMP | BPF_JA:
		run->next += now.constant;
		return 0;
	case BPF_JMP | BPF_JEQ | BPF_K:
		holds = value == now.constant;
		break;
	case BPF_JMP | BPF_JGT | BPF_K:
		holds = value > now.constant;
		break;
	case BPF_JMP | BPF_JGE | BPF_K:
		holds = value >= now.constant;
		break;
	case BPF_JMP | BPF_JSET | BPF_K:
		holds = value & now.constant;
		break;
	case BPF_RET | BPF_K:
		action = now.constant & SECCOMP_RET_ACTION_FULL;
		run->may_refuse = action == SECCOMP_RET_ERRNO || action == SECCOMP_RET_TRACE ||
				  action == SECCOMP_RET_USER_NOTIF;
		return 1;
	default:
		return 1;
	}
	run->next += holds ? now.if_true : now.if_false;
	return 0;
}

/* Global, like the next, so that the verifier meets no nested loops. */
__noinline int filter_may_refuse(__u64 filter_address, __u32 number)
{
	struct seccomp_filter *filter = (void *)filter_address;
	struct sock_fprog_kern *program = BPF_CORE_READ(filter, prog, orig_prog);
	struct filter_run run = { .next = BPF_CORE_READ(program, filter), .number = number };

	bpf_loop(BPF_CORE_READ(program, len), run_instruction, &run, 0);
	return run.may_refuse;
}

static long try_filter(__u32 index, struct filter_run *run)
{
	struct seccomp_filter *filter = run->filter;

	if (always_allows(filter, run->number))
		return 1;
	run->filter = BPF_CORE_READ(filter, prev);
	if (!filter_may_refuse((__u64)filter, run->number))
		return 0;
	run->may_refuse = true;
	return 1;
}

__noinline int chain_may_refuse(__u64 filter_address, __u32 number)
{
	struct filter_run run = { .filter = (void *)filter_address, .number = number };

	bpf_loop(MAX_FILTERS, try_filter, &run, 0);
	return run.may_refuse;
}

static __always_inline int examine(struct task_struct *task)
{
	__u64 filter = (__u64)BPF_CORE_READ(task, seccomp.filter);
	struct event_header event = {};

	if (!filter || filter_data.may_refuse_since_ns)
		return 0;
	for (__u32 i = 0; i < sizeof(clock_calls) / sizeof(*clock_calls); i++) {
		if (!chain_may_refuse(filter, clock_calls[i]))
			continue;
		/* The event only wakes the loader, which also looks at the end of each interval. */
		stamp_header(&event, (char[8]){ "vdso" }, VDSO_FILTER_MAY_REFUSE);
		filter_data.may_refuse_since_ns = event.boot_ns;
		bpf_ringbuf_output(&events, &event, sizeof(event), 0);
		break;
	}
	return 0;
}

SEC("fexit/do_seccomp")
int filters_added(void *ctx)
{
	return examine((void *)bpf_get_current_task());
}

TRACEPOINT("sys_exit")
int BPF_PROG(filters_exit, struct pt_regs *regs)
{
	struct call call = call_from(regs);
	bool by_prctl = call.number == SYS64_prctl || call.number == SYS32_prctl;

	if (by_prctl && (int)CALL_ARG1(&call) != PR_SET_SECCOMP)
		return 0;
	return examine((void *)bpf_get_current_task());
}

SEC("iter/task")
int filters_scan(struct bpf_iter__task *ctx)
{
	return ctx->task ? examine((void *)address_of(ctx->task)) : 0;
}
