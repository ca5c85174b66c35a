// SPDX-License-Identifier: GPL-2.0-only
#include "record/family.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/workload.h"

#define MAX_MEMBERS 65536
#define MAX_STRANGERS 16384

struct stranger {
	struct record *first; /* NULL for all those that there was no room for */
	const char *signal;
	int64_t events;
};

static bool is_member(const struct family *family, struct num pid)
{
	for (size_t i = 0; pid.known && i < family->scope->pid_count; i++)
		if (pid.value == family->scope->pids[i])
			return true;
	return pid.known && table_find(&family->members, &pid.value, sizeof(pid.value));
}

bool family_admits(struct family *family, const struct record *record)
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
	started_ns = table_find(&family->members, &process->pid.value, sizeof(int64_t));
	if (started_ns && *started_ns == process->started_ns.value)
		return true;
	/* Its pid has gone to another process. */
	if (started_ns)
		table_remove(&family->members, started_ns);
	if (!is_member(family, process->parent_pid))
		return false;
	if (table_size(&family->members) == MAX_MEMBERS)
		table_remove(&family->members, table_next(&family->members, NULL));
	*(int64_t *)table_get(&family->members, &process->pid.value, sizeof(int64_t),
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

static bool is_in_doubt(const struct family *family, const struct process *process)
{
	for (size_t i = 0; i < family->scope->pid_count; i++)
		if (family->listed[i] && may_descend(process, record_process(family->listed[i])))
			return true;
	return is_member(family, process->parent_pid);
}

static bool all_listed_are_known(const struct family *family)
{
	for (size_t i = 0; i < family->scope->pid_count; i++)
		if (!family->listed[i])
			return false;
	return true;
}

void family_note_stranger(struct family *family, const struct record *record)
{
	const struct process *process = record_process(record);
	const char *signal = record_signal(record);
	bool room = table_size(&family->strangers) < MAX_STRANGERS;
	struct stranger *stranger;

	if (!process || (all_listed_are_known(family) && !is_in_doubt(family, process)))
		return;
	stranger = table_get_named(&family->strangers, sizeof(*stranger), NULL, "%" PRId64 " %s",
				   room ? process->pid.value : -1, signal);
	if (room && !stranger->first)
		stranger->first = record_copy(record);
	stranger->signal = signal;
	stranger->events = add_clamped(stranger->events, record_events(record));
}

int family_for_each_doubt(const struct family *family,
			  int (*visit)(void *context, const char *signal, int64_t count),
			  void *context)
{
	int error = 0;

	table_for_each(struct stranger, stranger, &family->strangers)
		if (!error &&
		    (!stranger->first || is_in_doubt(family, record_process(stranger->first))))
			error = visit(context, stranger->signal, stranger->events);
	return error;
}

static void free_stranger(void *stranger)
{
	record_free(((struct stranger *)stranger)->first);
}

void family_release(struct family *family)
{
	table_clear(&family->members, NULL);
	table_clear(&family->strangers, free_stranger);
	for (size_t i = 0; i < MAX_SCOPE_PIDS; i++)
		record_free(family->listed[i]);
}
