// SPDX-License-Identifier: GPL-2.0-only
#include "record/scope.h"

#include <json-c/json.h>
#include <string.h>

#include "record/json.h"
#include "record/workload.h"

bool comm_matches(const char *wanted, const char *comm)
{
	return comm && (!strcmp(wanted, comm) || !strncmp(wanted, comm, COMM_SIZE - 1));
}

bool cgroup_within(const char *ancestor, const char *cgroup)
{
	size_t length = strlen(ancestor);

	return cgroup && !strncmp(ancestor, cgroup, length) &&
	       (length == 1 || !cgroup[length] || cgroup[length] == '/');
}

bool scope_has_place(const struct scope *scope)
{
	return scope->cgroup || scope->unit || scope->container;
}

bool scope_narrows_processes(const struct scope *scope)
{
	return scope->pid_count || scope->comm || scope_has_place(scope);
}

bool scope_places(const struct scope *scope, const struct process *process)
{
	return (!scope->cgroup || cgroup_within(scope->cgroup, process->cgroup)) &&
	       (!scope->unit || in_unit(process, scope->unit)) &&
	       (!scope->container || in_container(process, scope->container));
}

bool scope_matches(const struct scope *scope, const struct process *process)
{
	return (!scope->comm || comm_matches(scope->comm, process->comm)) &&
	       scope_places(scope, process);
}

struct json_object *describe_scope(const struct scope *scope, struct json_object *earlier)
{
	struct json_object *object = json_copy_members(earlier, NULL);

	if (scope->pid_count) {
		struct json_object *pids = json_object_new_array();

		for (size_t i = 0; i < scope->pid_count; i++)
			json_object_array_add(pids, json_object_new_int64(scope->pids[i]));
		json_object_object_add(object, "pid", pids);
	}
	json_add_text(object, "comm", scope->comm);
	json_add_text(object, "cgroup", scope->cgroup);
	json_add_text(object, "unit", scope->unit);
	json_add_text(object, "container", scope->container);
	json_add_text(object, "interface", scope->interface);
	return object;
}

static struct text512 option_value(struct json_object *value)
{
	struct text512 list = { "" };

	if (!json_object_is_type(value, json_type_array))
		return format_text("%s", value ? json_object_get_string(value) : "");
	for (size_t i = 0; i < json_object_array_length(value) && i < MAX_SCOPE_PIDS; i++)
		list = format_text("%s%s%d", list.text, i ? "," : "",
				   json_object_get_int(json_object_array_get_idx(value, i)));
	return list;
}

struct text512 scope_as_options(struct json_object *scope, bool processes, bool interface)
{
	struct text512 options = { "" };

	if (!json_object_is_type(scope, json_type_object))
		return options;
	json_object_object_foreach(scope, name, value)
		if (strcmp(name, "interface") ? processes : interface)
			options = format_text("%s%s--%s %s", options.text, *options.text ? " " : "",
					      name, option_value(value).text);
	return options;
}
