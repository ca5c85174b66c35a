// SPDX-License-Identifier: GPL-2.0-only
/* Count the clock reads and absolute deadlines that a time namespace shifts. */
#include "counts.bpf.h"
#include "timens.bpf.h"

#define TIMER_ABSTIME 1
#define FUTEX_CMD_MASK 0x7f
#define FUTEX_CLOCK_REALTIME 256
#define FUTEX_WAIT_BITSET 9
#define FUTEX_WAIT_REQUEUE_PI 11
#define FUTEX_LOCK_PI2 13
#define MAX_POSIX_TIMERS 65536
#define NO_CLOCK (-1)

COUNT_TABLE(struct timens_key) timens_counts SEC(".maps");

static __always_inline int count(struct timens_key *key, int clock_id)
{
	struct time_namespace *ns = timens_of(current_task());

	key->clock = clock_kind(clock_id);
	if (clock_has_monotonic_offset(key->clock))
		key->offset_ns = READ_TIMESPEC_NS(ns, offsets.monotonic);
	else if (clock_has_boottime_offset(key->clock))
		key->offset_ns = READ_TIMESPEC_NS(ns, offsets.boottime);
	else
		return 0;
	key->inum = READ(ns, ns.inum);
	count_event(&timens_data, &timens_counts, key, shared.epoch);
	return 0;
}

static __always_inline enum timens_operation deadline_operation(long number)
{
	switch (number) {
	case SYS64_clock_nanosleep:
	case SYS32_clock_nanosleep:
	case SYS32_clock_nanosleep_time64:
		return APPLIED_TO_NANOSLEEP;
	case SYS64_timerfd_settime:
	case SYS32_timerfd_settime:
	case SYS32_timerfd_settime64:
		return APPLIED_TO_TIMERFD;
	case SYS64_timer_settime:
	case SYS32_timer_settime:
	case SYS32_timer_settime64:
		return APPLIED_TO_POSIX_TIMER;
	case SYS64_futex:
	case SYS64_futex_wait:
	case SYS64_futex_waitv:
	case SYS32_futex:
	case SYS32_futex_time64:
	case SYS32_futex_wait:
	case SYS32_futex_waitv:
		return APPLIED_TO_FUTEX;
	default:
		return APPLIED_TO_DEADLINE;
	}
}

/* The series */

enum series_operation {
	SERIES_READ,
	SERIES_DEADLINE,
	SERIES_UPTIME
};

TRACEPOINT("timens_apply")
int BPF_PROG(timens_series_read, struct time_namespace *ns, int clock_id, __u32 operation,
	     __s64 host_ns, __s64 ns_ns)
{
	struct timens_key key = { .observed = true, .observed_ns = ns_ns - host_ns };

	if (operation == SERIES_DEADLINE)
		return 0;
	key.operation = operation == SERIES_READ ? APPLIED_TO_READ : APPLIED_TO_UPTIME;
	return count(&key, clock_id);
}

TRACEPOINT("timens_apply")
int BPF_PROG(timens_series_deadline, struct time_namespace *ns, int clock_id, __u32 operation,
	     __s64 host_ns, __s64 ns_ns)
{
	struct timens_key key = {};

	if (operation != SERIES_DEADLINE)
		return 0;
	key.operation = deadline_operation(current_call().number);
	/* A deadline before the host's boot, or past the end of time, is clamped. */
	key.observed = host_ns > 0 && host_ns < __LONG_LONG_MAX__ && ns_ns < __LONG_LONG_MAX__;
	if (key.observed)
		key.observed_ns = ns_ns - host_ns;
	return count(&key, clock_id);
}

/* Reads */

__u64 initial_timens_address;

__hidden __noinline int count_shifted_read(int clock_id)
{
	struct task_struct *task = current_task();

	if (!on_host_time(task))
		return count(&(struct timens_key){ .operation = APPLIED_TO_READ }, clock_id);
	initial_timens_address = address_of(timens_of(task));
	return 0;
}

/* Deadlines */

SEC("fentry/do_timens_ktime_to_host")
int BPF_PROG(timens_to_host, int clock_id)
{
	struct timens_key key = { .operation = deadline_operation(current_call().number) };

	return count(&key, clock_id);
}

/* Whether an itimerspec arms its timer. One that disarms it has no deadline to convert. */
static __always_inline bool arms(const struct call *call, __u64 itimerspec)
{
	__u64 value[2] = {};

	if (takes_time32(call))
		bpf_probe_read_user(value, 8, (void *)(itimerspec + 8));
	else
		bpf_probe_read_user(value, 16, (void *)(itimerspec + 16));
	/* A 32-bit program leaves the upper half of its 64-bit tv_nsec undefined. */
	return value[0] || (__u32)value[1];
}

struct timer_search {
	struct hlist_node *node;
	void *head;
	int id;
	int clock_id;
};

static long look_at_timer(__u32 index, struct timer_search *search)
{
	struct hlist_node *node = search->node;
	struct k_itimer *timer;

	if (!node || node == search->head)
		return 1;
	timer = CONTAINER(node, struct k_itimer, list);
	if (BPF_CORE_READ(timer, it_id) == search->id) {
		search->clock_id = BPF_CORE_READ(timer, it_clock);
		return 1;
	}
	search->node = BPF_CORE_READ(node, next);
	return 0;
}

static __always_inline int posix_timer_clock(int id)
{
	struct task_struct *task = current_task();
	struct timer_search search = { .id = id, .clock_id = NO_CLOCK };
	struct hlist_head *head = (void *)BPF_CORE_READ(task, signal) +
				  bpf_core_field_offset(struct signal_struct, posix_timers);

	search.head = head;
	search.node = BPF_CORE_READ(head, first);
	bpf_loop(MAX_POSIX_TIMERS, look_at_timer, &search, 0);
	return search.clock_id;
}

static __always_inline int timerfd_clock(int fd)
{
	struct file *file = (void *)file_of_current(fd);
	struct timerfd_ctx *timer = BPF_CORE_READ(file, private_data);

	return KERNEL_STRING_IS(file_name(file), "[timerfd]") ? BPF_CORE_READ(timer, clockid)
							      : NO_CLOCK;
}

static __always_inline int futex_clock(const struct call *call)
{
	__u32 operation = CALL_ARG2(call), command = operation & FUTEX_CMD_MASK;

	if (call->number == SYS64_futex_waitv || call->number == SYS32_futex_waitv)
		return CALL_ARG4(call) ? (int)CALL_ARG5(call) : NO_CLOCK;
	if (call->number == SYS64_futex_wait || call->number == SYS32_futex_wait)
		return CALL_ARG5(call) ? (int)CALL_ARG6(call) : NO_CLOCK;
	if (!CALL_ARG4(call) || operation & FUTEX_CLOCK_REALTIME)
		return NO_CLOCK;
	if (command == FUTEX_WAIT_BITSET || command == FUTEX_WAIT_REQUEUE_PI ||
	    command == FUTEX_LOCK_PI2)
		return CLOCK_KIND_MONOTONIC;
	return NO_CLOCK;
}

static __always_inline int deadline_clock(const struct call *call, enum timens_operation operation)
{
	int first = CALL_ARG1(call);

	if (operation == APPLIED_TO_FUTEX)
		return futex_clock(call);
	if (!(CALL_ARG2(call) & TIMER_ABSTIME))
		return NO_CLOCK;
	if (operation == APPLIED_TO_NANOSLEEP)
		return first;
	if (!arms(call, CALL_ARG3(call)))
		return NO_CLOCK;
	return operation == APPLIED_TO_TIMERFD ? timerfd_clock(first) : posix_timer_clock(first);
}

TRACEPOINT("sys_enter")
int BPF_PROG(timens_deadline_enter, struct pt_regs *regs)
{
	struct timens_key key = {};
	struct call call;

	if (on_host_time(current_task()))
		return 0;
	call = call_from(regs);
	key.operation = deadline_operation(call.number);
	return count(&key, deadline_clock(&call, key.operation));
}
