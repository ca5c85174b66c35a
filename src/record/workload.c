// SPDX-License-Identifier: GPL-2.0-only
#include "record/workload.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_ID 4

bool in_service(const struct process *process)
{
	return process->unit && !fnmatch("*.service", process->unit, 0);
}

/* Each user's manager can run a service of the same name. */
static struct text512 service_name(const struct process *process)
{
	const char *manager = process->cgroup ? strstr(process->cgroup, "/user@") : NULL;

	if (!manager || !fnmatch("user@*", process->unit, 0))
		return format_text("%s", process->unit);
	manager += strlen("/user@");
	return format_text("%s of user %.*s", process->unit, (int)strcspn(manager, "./"), manager);
}

/* A scope with a number in its name, such as session-3.scope, has another in the next run. */
static size_t lasting_length(const char *cgroup)
{
	for (const char *at = cgroup, *end; *at; at = end) {
		end = strchrnul(at + 1, '/');
		if (!fnmatch("*[0-9]*.scope", format_text("%.*s", (int)(end - at), at).text, 0))
			return at - cgroup;
	}
	return strlen(cgroup);
}

struct text512 workload_name(const struct process *process)
{
	const char *comm = process->comm ? process->comm : "a process";
	size_t length = process->cgroup ? lasting_length(process->cgroup) : 0;

	if (process->workload)
		return format_text("%s", process->workload);
	if (process->container)
		return short_container_id(process->container);
	if (in_service(process))
		return service_name(process);
	if (length <= 1)
		return format_text("%s", comm);
	return format_text("%s in %.*s", comm, (int)length, process->cgroup);
}

char *workload_identity(const struct process *process)
{
	if (process->container)
		return xasprintf("container %s", process->container);
	if (in_service(process))
		return xasprintf("service %s", service_name(process).text);
	return xasprintf("name %zu %s%s", process->comm ? strlen(process->comm) : 0,
			 process->comm ? process->comm : "",
			 process->cgroup ? process->cgroup : "");
}

bool in_unit(const struct process *process, const char *unit)
{
	size_t length = strlen(unit);

	return process->unit && !strncmp(process->unit, unit, length) &&
	       (!process->unit[length] || !strcmp(process->unit + length, ".service"));
}

bool in_container(const struct process *process, const char *container)
{
	size_t length = strlen(container);
	const char *name = process->workload;

	if (!process->container)
		return false;
	if (name && !strncmp(name, container, length) && (!name[length] || name[length] == '/'))
		return true;
	if (strlen(process->container) != CONTAINER_ID_DIGITS)
		return !strcmp(process->container, container);
	return length >= SHORTEST_ID && !strncmp(process->container, container, length);
}
