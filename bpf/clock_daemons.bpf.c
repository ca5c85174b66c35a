// SPDX-License-Identifier: GPL-2.0-only
/* The time daemons on the host, including those that slowpath's pid namespace hides. */
#include "cgroups.bpf.h"
#include "clock.bpf.h"

#define PID_MAX_LIMIT (1 << 22)
#define CAP_SYS_TIME 25

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_TIME_DAEMONS);
	__type(key, __u32);
	__type(value, struct time_daemon);
} clock_daemons SEC(".maps");

struct daemon_search {
	struct list_walk ring;
	__u32 found;
};

static __always_inline bool has_daemons_name(struct task_struct *task)
{
	static const char names[][COMM_SIZE] __attribute__((aligned(8))) = { TIME_DAEMON_NAMES };
	__u64 comm[2] = {};
	bool found = false;

	BPF_CORE_READ_STR_INTO(&comm, task, comm);
	for (unsigned int i = 0; i < sizeof(names) / sizeof(*names); i++) {
		const __u64 *name = (const void *)names[i];

		found |= !((comm[0] ^ name[0]) | (comm[1] ^ name[1]));
	}
	return found;
}

/* One without the capability, such as a container's NTP server, keeps nobody's clock. */
static __always_inline bool may_set_time(struct task_struct *task)
{
	const struct cred *cred = BPF_CORE_READ(task, real_cred);
	__u32 permitted = 0;

	/* The set's type changed in Linux 6.3, but its first 32 bits did not. */
	bpf_core_read(&permitted, sizeof(permitted), &cred->cap_permitted);
	return permitted & 1U << CAP_SYS_TIME && !BPF_CORE_READ(cred, user_ns, level);
}

static long look_for_daemon(__u32 index, struct daemon_search *search)
{
	struct time_daemon *daemon;
	struct task_struct *task;
	__u32 slot = search->found;

	if (!advance(&search->ring))
		return 1;
	task = CONTAINER(search->ring.at, struct task_struct, tasks);
	if (!has_daemons_name(task) || BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_EXITING) ||
	    !may_set_time(task))
		return 0;
	daemon = bpf_map_lookup_elem(&clock_daemons, &slot);
	if (!daemon)
		return 1;
	__builtin_memset(daemon, 0, sizeof(*daemon));
	describe_task((__u64)task, &daemon->actor);
	describe_details(task, &daemon->details);
	daemon->visible = visible_pid((__u64)task) != 0;
	search->found++;
	return 0;
}

/* Run by the loader, under rcu_read_lock(). Returns how many it put in the map. */
SEC("raw_tp")
int clock_scan(void *ctx)
{
	struct task_struct *self = (void *)bpf_get_current_task();
	struct list_head *ring = (void *)BPF_CORE_READ(self, group_leader) +
				 bpf_core_field_offset(struct task_struct, tasks);
	struct daemon_search search = { { ring, ring } };

	bpf_loop(PID_MAX_LIMIT, look_for_daemon, &search, 0);
	return (int)search.found;
}
