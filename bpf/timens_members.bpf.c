// SPDX-License-Identifier: GPL-2.0-only
/* Who is on which offsets: the processes that are there now, and each one as it ends. */
#include "timens_places.bpf.h"

#define PID_MAX_LIMIT (1 << 22)
#define MAX_MISMATCHES 4096

__noinline int timens_describe_member(__u64 task_address, struct timens_member *member)
{
	struct task_struct *task = (void *)task_address;

	if (!member)
		return 0;
	/* Unlike /proc/PID/timens_offsets, this shows the namespace that a process itself is in. */
	member->own = read_timens(BPF_CORE_READ(task, nsproxy, time_ns));
	member->for_children = read_timens(BPF_CORE_READ(task, nsproxy, time_ns_for_children));
	if (!member->own.inum)
		return 0;
	note_offsets(&member->own);
	timens_locate(task_address, member);
	member->exempt = is_launcher(task) || timens_is_setting_up(task_address);
	member->is_self = (__u32)BPF_CORE_READ(task, tgid) == bpf_get_current_pid_tgid() >> 32;
	member->in_scope = task_in_scope(task_address);
	member->processes = 1;
	describe_task(task_address, &member->actor);
	return 1;
}

/* The scan */

static __always_inline bool describe_process(struct task_struct *leader,
					     struct timens_member *member)
{
	struct task_struct *task = live_thread_of(leader);

	return !(BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_EXITING)) &&
	       timens_describe_member((__u64)task, member);
}

struct member_group_key {
	struct timens_place place;
	__u32 own, for_children;
	__u16 in_scope, exempt;
	__u32 has_outside_cgroup;
};

/* The processes that slowpath's pid namespace hides. The loader empties it after each scan. */
SPARSE_HASH(struct member_group_key, struct timens_member, MAX_OUTSIDE_GROUPS)
timens_outside SEC(".maps");

static __always_inline void note_hidden_process(const struct timens_member *member)
{
	struct member_group_key key = {
		member->place,	  member->own.inum, member->for_children.inum,
		member->in_scope, member->exempt,   member->has_outside_cgroup
	};
	struct timens_member *group = bpf_map_lookup_elem(&timens_outside, &key);

	if (group)
		group->processes++;
	else if (bpf_map_update_elem(&timens_outside, &key, member, BPF_NOEXIST))
		__sync_fetch_and_add(&timens_data.losses.map_full, 1);
}

/* It is too large for the stack, and there is one scan at a time. */
static struct timens_member counted;

static long visit_process(__u32 index, struct list_walk *ring)
{
	struct task_struct *task;

	if (!advance(ring))
		return 1;
	task = CONTAINER(ring->at, struct task_struct, tasks);
	if (!visible_pid((__u64)task) && describe_process(task, &counted))
		note_hidden_process(&counted);
	return 0;
}

/*
 * The iterator visits only its reader's pid namespace. It ends with a call that has no task,
 * under rcu_read_lock() like the rest, which walks the kernel's ring of processes for the others.
 */
SEC("iter/task")
int timens_scan(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task && config.pid_ns != INITIAL_PID_NS) {
		struct task_struct *self =
			BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), group_leader);
		struct list_head *ring =
			(void *)self + bpf_core_field_offset(struct task_struct, tasks);

		bpf_loop(PID_MAX_LIMIT, visit_process, &(struct list_walk){ ring, ring }, 0);
	}
	if (task && task->pid == task->tgid && describe_process((void *)address_of(task), &counted))
		bpf_seq_write(ctx->meta->seq, &counted, sizeof(counted));
	return 0;
}

/* Processes that end between one scan and the next */

struct mismatch_key {
	struct timens_place place;
	struct offsets gaps;
};

/* What has been reported in this interval. The loader empties it. */
SPARSE_HASH(struct mismatch_key, __u8, MAX_MISMATCHES) timens_mismatches SEC(".maps");

/* The event is too large for the stack. A CPU never runs one program twice at once. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct timens_mismatch_event);
} timens_scratch SEC(".maps");

static __always_inline void send_mismatch(struct timens_mismatch_event *event)
{
	struct mismatch_key key = { event->ended.place, offsets_minus(event->ended.own.offsets,
								      event->oldest.own.offsets) };

	if (bpf_map_lookup_elem(&timens_mismatches, &key))
		return;
	bpf_map_update_elem(&timens_mismatches, &key, &(__u8){ 1 }, BPF_NOEXIST);
	event->header.tai_ns = 0;
	SEND(TIMENS_MISMATCHED, *event);
}

__noinline int timens_same_offsets(__u64 one, __u64 other)
{
	struct timens a = read_timens(BPF_CORE_READ((struct task_struct *)one, nsproxy, time_ns));
	struct timens b = read_timens(BPF_CORE_READ((struct task_struct *)other, nsproxy, time_ns));

	return offsets_are_zero(offsets_minus(a.offsets, b.offsets));
}

/* A process is compared when it ends, since it may join the namespace after it starts. */
TRACEPOINT("sched_process_exit")
int timens_exit(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 ids = bpf_get_current_pid_tgid(), oldest;
	struct timens_mismatch_event *event;

	if (!timens_offsets_seen || (__u32)ids != ids >> 32 ||
	    BPF_CORE_READ(task, flags) & PF_KTHREAD)
		return 0;
	event = bpf_map_lookup_elem(&timens_scratch, &(__u32){ 0 });
	/* The host's root cgroup is no container. */
	if (!event || (!timens_locate((__u64)task, &event->ended) &&
		       event->ended.place.pid_ns == INITIAL_PID_NS))
		return 0;
	oldest = event->ended.levels_below ? (__u64)init_of(task) : timens_oldest_peer((__u64)task);
	if (!oldest || timens_same_offsets((__u64)task, oldest) ||
	    !timens_describe_member((__u64)task, &event->ended) ||
	    !timens_describe_member(oldest, &event->oldest))
		return 0;
	if (!event->ended.exempt && !event->oldest.exempt &&
	    (event->ended.in_scope || event->oldest.in_scope))
		send_mismatch(event);
	return 0;
}
