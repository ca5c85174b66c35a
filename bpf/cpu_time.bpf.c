// SPDX-License-Identifier: GPL-2.0-only
/* These are the scheduler's own totals, so no clock is read. */
#include "cpu_time.h"

#include "common.bpf.h"

#define MAX_THREADS 65536

SPARSE_HASH(struct count_key, struct cpu_span, MAX_COUNT_KEYS / 2) vdso_cpu_spans SEC(".maps");

struct thread_sum {
	struct list_head *at, *end;
	__u64 ns;
};

static long add_thread(__u32 index, struct thread_sum *sum)
{
	struct list_head *previous = sum->at, *node = BPF_CORE_READ(previous, next);
	struct task_struct *thread = CONTAINER(node, struct task_struct, thread_node);

	if (!node || node == sum->end)
		return 1;
	sum->at = node;
	sum->ns += BPF_CORE_READ(thread, se.sum_exec_runtime);
	return 0;
}

static __always_inline __u64 cpu_time_ns(__u64 process)
{
	struct signal_struct *signal = (void *)process;
	struct list_head *head =
		(void *)signal + bpf_core_field_offset(struct signal_struct, thread_head);
	struct thread_sum sum = { head, head, BPF_CORE_READ(signal, sum_sched_runtime) };

	bpf_loop(MAX_THREADS, add_thread, &sum, 0);
	return sum.ns;
}

/* While a timer runs on the process's CPU clock, the kernel keeps the total ready. */
static __always_inline void count_threads(struct cpu_span *span, __u64 process)
{
	struct signal_struct *signal = (void *)process;
	__u64 threads = BPF_CORE_READ(signal, nr_threads);

	if (bpf_core_field_exists(signal->posix_cputimers.timers_active) &&
	    BPF_CORE_READ(signal, posix_cputimers.timers_active))
		return;
	if (threads > span->threads)
		span->threads = threads;
}

static __always_inline void close_span(struct count_key *key, const __u64 *now_ns)
{
	struct cpu_span *span = bpf_map_lookup_elem(&vdso_cpu_spans, key);
	__u64 process = span ? span->process : 0;

	if (!span || !process)
		return;
	span->to_ns = now_ns ? *now_ns : cpu_time_ns(process);
	count_threads(span, process);
	span->process = 0;
}

/* One interval's span ends where the next begins, so that no time is in both. */
__hidden __noinline int open_cpu_span(const struct count_key *counted)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct cpu_span span = { (__u64)BPF_CORE_READ(task, signal) };
	struct count_key key;

	if (!counted)
		return 0;
	key = *counted;
	key.exec_id = 0;
	if (bpf_map_lookup_elem(&vdso_cpu_spans, &key))
		return 0;
	span.from_ns = cpu_time_ns(span.process);
	count_threads(&span, span.process);
	bpf_map_update_elem(&vdso_cpu_spans, &key, &span, BPF_NOEXIST);
	key.epoch ^= 1;
	close_span(&key, &span.from_ns);
	return 0;
}

/* At its exit, a task's total still lacks the time since the last tick. A leader is freed last. */
TRACEPOINT("sched_process_free")
int BPF_PROG(cpu_time_free, struct task_struct *task)
{
	struct count_key key = { .pid = READ(task, tgid),
				 .started_ns = READ(task, start_boottime) };

	if ((__u32)READ(task, pid) != key.pid)
		return 0;
	close_span(&key, NULL);
	key.epoch = 1;
	close_span(&key, NULL);
	return 0;
}

/* The loader runs this, with a span's key as the arguments. */
SEC("raw_tp")
int cpu_time_close(__u64 *arguments)
{
	union {
		__u64 words[2];
		struct count_key key;
	} given = { { arguments[0], arguments[1] } };

	close_span(&given.key, NULL);
	return 0;
}
