// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/process.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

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

const struct process *record_process(const struct record *record)
{
	static_assert(offsetof(struct process, pid) == 0, "STARTS_PROCESS is on the pid");

	return field_flagged(record, STARTS_PROCESS);
}
