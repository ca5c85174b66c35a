/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables that count events by process. */
#ifndef BPF_COUNTS_BPF_H
#define BPF_COUNTS_BPF_H

#include "common.bpf.h"

#define COUNT_TABLE(key_type) SPARSE_HASH(key_type, struct count_value, MAX_COUNT_KEYS)

/* An entry is filled in place, since with --stacks the callers have no stack to spare. */
static const struct count_value blank_count;

/*
 * The verifier of Linux 6.12 searches all of the kernel's BTF, several times, on each path by which
 * it reaches a load of a pointer from the current task. A program with many branches therefore
 * loads much sooner if it calls this before them.
 */
static __always_inline struct task_struct *current_leader(void)
{
	struct task_struct *task = current_task(), *leader = READ(task, group_leader);

	barrier_var(leader);
	return leader;
}

/* count_event(), for a caller that already has current_leader(). */
static __always_inline struct count_value *count_for_leader(struct task_struct *leader,
							    struct count_data *data, void *table,
							    void *key, __u32 epoch)
{
	struct task_struct *task = current_task();
	struct count_key *process = key;
	struct count_value *value;

	process->epoch = epoch;
	process->exec_id = READ(task, self_exec_id);
	process->pid = READ(task, tgid);
	process->started_ns = READ(leader, start_boottime);
	value = bpf_map_lookup_elem(table, key);
	if (!value) {
		bool wanted = task_in_scope(bpf_get_current_task());

		data->table_used[epoch & 1] = true;
		bpf_map_update_elem(table, key, &blank_count, BPF_NOEXIST);
		value = bpf_map_lookup_elem(table, key);
		if (!value) {
			if (wanted)
				__sync_fetch_and_add(&data->losses.map_full, 1);
			return NULL;
		}
		if (wanted)
			describe_current(&value->actor);
	}
	__sync_fetch_and_add(&value->count, 1);
	return value;
}

/*
 * Count one event of the current process. The key must start zeroed, with a struct count_key.
 * Only the first event of a key in an interval pays for the filters and the description.
 * Returns the key's entry, or NULL if the table is full.
 */
static __always_inline struct count_value *count_event(struct count_data *data, void *table,
						       void *key, __u32 epoch)
{
	return count_for_leader(current_leader(), data, table, key, epoch);
}

#endif
