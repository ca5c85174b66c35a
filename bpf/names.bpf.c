// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process that keeps to the vDSO leaves no other trace, and a policy must tell it from one that
 * never ran. Every process of a run either ends in it or is there for a scan.
 */
#include "names.h"

#include "cgroups.bpf.h"
#include "timens.bpf.h"
#include "vdso.h"

#define EEXIST 17

extern struct vdso_data vdso_data;

SPARSE_HASH(struct name_key, __u8, MAX_NAMES) vdso_names SEC(".maps");

static __always_inline bool describe(struct task_struct *task, struct name_event *event)
{
	if (BPF_CORE_READ(task, flags) & PF_KTHREAD || !task_in_scope((__u64)task))
		return false;
	describe_task((__u64)task, &event->actor);
	event->time = read_timens(BPF_CORE_READ(task, nsproxy, time_ns));
	return true;
}

/* A full table holds back a flood of new names, until the loader empties it. */
static __always_inline bool send_once(const struct name_key *key, struct name_event *event)
{
	long error = bpf_map_update_elem(&vdso_names, key, &(__u8){ 1 }, BPF_NOEXIST);

	if (error)
		return error == -EEXIST;
	stamp_header(&event->header, (char[8]){ "vdso" }, VDSO_NAME_SEEN);
	if (bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) <=
		    bpf_ringbuf_query(&events, BPF_RB_RING_SIZE) / 2 &&
	    !bpf_ringbuf_output(&events, event, sizeof(*event), 0))
		return true;
	bpf_map_delete_elem(&vdso_names, key);
	return false;
}

TRACEPOINT("sched_process_exit")
int names_exit(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct name_event event = {};
	struct name_key key = {};
	__u64 ids = bpf_get_current_pid_tgid();
	struct timens time;

	if ((__u32)ids != ids >> 32)
		return 0;
	bpf_get_current_comm(key.comm, sizeof(key.comm));
	key.cgroup_id = cgroup_id_of((void *)cgroup_placing((__u64)task));
	time = read_timens(BPF_CORE_READ(task, nsproxy, time_ns));
	key.offsets = time.offsets;
	if (bpf_map_lookup_elem(&vdso_names, &key) || !describe(task, &event) ||
	    send_once(&key, &event))
		return 0;
	/* A policy's entry whose name goes unseen is unknown, but an unseen offset would pass. */
	if (!offsets_are_zero(time.offsets))
		__sync_fetch_and_add(&vdso_data.names_dropped, 1);
	return 0;
}

SEC("iter/task")
int names_scan(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct name_event event = {};

	if (task && task->pid == task->tgid &&
	    describe(live_thread_of((void *)address_of(task)), &event))
		bpf_seq_write(ctx->meta->seq, &event, sizeof(event));
	return 0;
}
