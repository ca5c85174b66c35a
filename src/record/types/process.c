// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/process.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/workload.h"
#include "util/text.h"

#define MAX_EXE_SHOWN 128
#define MAX_PLACE_SHOWN 96

struct text512 short_container_id(const char *id)
{
	return format_text("%.*s", strlen(id) == CONTAINER_ID_DIGITS ? 12 : CONTAINER_ID_DIGITS,
			   id);
}

struct text512 process_name(const struct process *process)
{
	const char *comm = process->comm ? process->comm : "a process";
	struct text512 inner = { "" }, container = { "" };

	if (!process->pid.known)
		return format_text("%s", comm);
	if (process->ns_pid.known)
		inner = format_text(", pid %" PRId64 " inside its pid namespace",
				    process->ns_pid.value);
	if (process->container)
		container =
			format_text(", container %s", short_container_id(process->container).text);
	return format_text("%s (pid %" PRId64 "%s%s)", comm, process->pid.value, inner.text,
			   container.text);
}

/* The end of a path or of a unit's name is what tells it from others. */
static struct text512 last_bytes(const char *text, size_t most)
{
	size_t length = strlen(text);

	return length <= most ? format_text("%s", text)
			      : format_text("...%s", text + length - most);
}

/* " run by root from cron (pid 5) in cron.service", from the heap; or NULL. */
static char *origin_of(const struct process *process)
{
	struct text512 workload = workload_name(process);
	char *origin = NULL;

	if (process->user)
		append(&origin, " run by %s", process->user);
	else if (process->uid.known)
		append(&origin, " run by uid %" PRId64, process->uid.value);
	if (process->parent_comm && process->parent_pid.known)
		append(&origin, "%s from %s (pid %" PRId64 ")", origin ? "" : " run",
		       process->parent_comm, process->parent_pid.value);
	if (process->container)
		append(&origin, " in container %s",
		       last_bytes(workload.text, MAX_PLACE_SHOWN).text);
	else if (process->unit)
		append(&origin, " in %s",
		       last_bytes(in_service(process) ? workload.text : process->unit,
				  MAX_PLACE_SHOWN)
			       .text);
	return origin;
}

struct text512 actor_name(const struct process *process)
{
	char *facts = NULL, *origin;
	struct text512 name;

	if (!process->pid.known)
		return process_name(process);
	append(&facts, "pid %" PRId64, process->pid.value);
	if (process->ns_pid.known)
		append(&facts, ", pid %" PRId64 " inside its pid namespace", process->ns_pid.value);
	if (process->exe)
		append(&facts, ", %s", last_bytes(process->exe, MAX_EXE_SHOWN).text);
	origin = origin_of(process);
	if (origin)
		append(&facts, ",%s", origin);
	name = format_text("%s (%s)", process->comm ? process->comm : "a process", facts);
	free(origin);
	free(facts);
	return name;
}

const struct process *record_process(const struct record *record)
{
	static_assert(offsetof(struct process, pid) == 0, "STARTS_PROCESS is on the pid");

	return field_flagged(record, STARTS_PROCESS);
}
