// SPDX-License-Identifier: GPL-2.0-only
#include "record/family.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/listed_probes.h"
#include "record/workload.h"

#define MAX_MEMBERS 65536
#define MAX_UNRELATED 16384

struct unrelated_process {
	struct record *first; /* NULL for all those that there was no room for */
	const char *signal;
	int64_t events;
};

static bool is_member(const struct process_family *family, struct num pid)
{
	for (size_t i = 0; pid.known && i < family->scope->pid_count; i++)
		if (pid.value == family->scope->pids[i])
			return true;
	return pid.known && hash_map_find(&family->members, &pid.value, sizeof(pid.value));
}

bool family_admits(struct process_family *family, const struct record *record)
{
	const struct process *process = record_process(record);
	int64_t *started_ns;

	if (!process || !process->pid.known)
		return false;
	for (size_t i = 0; i < family->scope->pid_count; i++) {
		if (process->pid.value != family->scope->pids[i])
			continue;
		if (!family->listed[i])
			family->listed[i] = record_copy(record);
		return true;
	}
	started_ns = hash_map_find(&family->members, &process->pid.value, sizeof(int64_t));
	if (started_ns && *started_ns == process->started_ns.value)
		return true;
	/* Its pid has gone to another process. */
	if (started_ns)
		hash_map_remove(&family->members, started_ns);
	if (!is_member(family, process->parent_pid))
		return false;
	if (hash_map_size(&family->members) == MAX_MEMBERS)
		hash_map_remove(&family->members, hash_map_next(&family->members, NULL));
	*(int64_t *)hash_map_get(&family->members, &process->pid.value, sizeof(int64_t),
				 sizeof(int64_t), NULL) = process->started_ns.value;
	return true;
}

/* Without a parent's pid, only a share in the workload suggests a descent. */
static bool may_descend(const struct process *process, const struct process *ancestor)
{
	char *own, *other;
	bool same;

	if (!process->started_ns.known || process->started_ns.value < ancestor->started_ns.value)
		return false;
	if (process->parent_pid.known)
		return process->parent_pid.value != ancestor->parent_pid.value &&
		       same_text(process->cgroup, ancestor->cgroup);
	own = workload_identity(process);
	other = workload_identity(ancestor);
	same = !strcmp(own, other);
	free(own);
	free(other);
	return same;
}

static bool is_in_doubt(const struct process_family *family, const struct process *process)
{
	for (size_t i = 0; i < family->scope->pid_count; i++)
		if (family->listed[i] && may_descend(process, record_process(family->listed[i])))
			return true;
	return is_member(family, process->parent_pid);
}

static bool all_listed_are_known(const struct process_family *family)
{
	for (size_t i = 0; i < family->scope->pid_count; i++)
		if (!family->listed[i])
			return false;
	return true;
}

void family_note_unrelated(struct process_family *family, const struct record *record)
{
	const struct process *process = record_process(record);
	const char *signal = record_signal(record);
	bool room = hash_map_size(&family->unrelated) < MAX_UNRELATED;
	struct unrelated_process *outsider;

	if (!process || (all_listed_are_known(family) && !is_in_doubt(family, process)))
		return;
	outsider = hash_map_get_named(&family->unrelated, sizeof(*outsider), NULL, "%" PRId64 " %s",
				      room ? process->pid.value : -1, signal);
	if (room && !outsider->first)
		outsider->first = record_copy(record);
	outsider->signal = signal;
	outsider->events = add_clamped(outsider->events, record_events(record));
}

int family_for_each_doubt(const struct process_family *family,
			  int (*visit)(void *context, const char *signal, int64_t count),
			  void *context)
{
	int error = 0;

	hash_map_for_each(struct unrelated_process, outsider, &family->unrelated)
		if (!error &&
		    (!outsider->first || is_in_doubt(family, record_process(outsider->first))))
			error = visit(context, outsider->signal, outsider->events);
	return error;
}

static void free_unrelated(void *outsider)
{
	record_free(((struct unrelated_process *)outsider)->first);
}

void family_release(struct process_family *family)
{
	hash_map_clear(&family->members, NULL);
	hash_map_clear(&family->unrelated, free_unrelated);
	for (size_t i = 0; i < MAX_SCOPE_PIDS; i++)
		record_free(family->listed[i]);
}
