// SPDX-License-Identifier: GPL-2.0-only
#include "record/filter.h"

#include <json-c/json.h>

#include "record/json.h"
#include "record/types/names.h"
#include "record/types/run.h"
#include "util/text.h"

static int pass_on(struct scope_filter *filter, const struct record *record)
{
	return filter->next->take(filter->next, record);
}

/* What is written from here on must not claim to have seen what was left out. */
static int narrow_header(struct scope_filter *filter, struct header header)
{
	struct json_object *scope = describe_scope(&filter->scope, header.scope);
	int error;

	if (json_object_object_length(scope))
		header.scope = scope;
	header.probes = json_copy_members(header.probes, filter->scope.probes);
	error = pass_on(filter, &header.record);
	json_object_put(scope);
	json_object_put(header.probes);
	return error;
}

/* What may or may not be in the scope is lost to it, and the rules know how to weigh a loss. */
static int lose(struct scope_filter *filter, const struct record *when, const char *signal,
		const char *cause, int64_t count)
{
	struct loss loss = {
		{ &loss_type, when->time_ns, when->wall_ns }, signal, cause, NUM(count)
	};

	filter->lost = add_clamped(filter->lost, count);
	return pass_on(filter, &loss.record);
}

static int take_process(struct scope_filter *filter, const struct record *record)
{
	static const struct process nobody;
	const struct process *process = record_process(record) ?: &nobody;
	const struct scope *scope = &filter->scope;
	bool in_family = !scope->pid_count || family_admits(&filter->family, record);
	bool has_name = !scope->comm || comm_matches(scope->comm, process->comm);
	bool placed = scope_places(scope, process);

	if (!filter->live)
		matches_offer(&filter->matches, process, in_family);
	if (in_family && has_name && placed)
		return pass_on(filter, record);
	if (!has_name || record->type == &process_seen_type)
		return 0;
	if (in_family && !process->cgroup)
		return lose(filter, record, record_signal(record), "cgroup_unknown",
			    record_events(record));
	if (placed)
		family_note_unrelated(&filter->family, record);
	return 0;
}

struct ending {
	struct scope_filter *filter;
	const struct record *end;
};

static int lose_relatives(void *context, const char *signal, int64_t count)
{
	const struct ending *ending = context;

	return lose(ending->filter, ending->end, signal, "parent_unknown", count);
}

static int take_end(struct scope_filter *filter, struct end end)
{
	int error = family_for_each_doubt(&filter->family, lose_relatives,
					  &(struct ending){ filter, &end.record });
	struct filter_match match = matches_record(&filter->matches);

	match.record.time_ns = end.record.time_ns;
	match.record.wall_ns = end.record.wall_ns;
	if (!error && !filter->live && scope_narrows_processes(&filter->scope))
		error = pass_on(filter, &match.record);
	if (filter->lost)
		end.lost = NUM(add_clamped(end.lost.value, filter->lost));
	return error ? error : pass_on(filter, &end.record);
}

static int take(struct sink *sink, const struct record *record)
{
	struct scope_filter *filter = container_of(sink, struct scope_filter, sink);
	const struct record_type *type = record->type;
	const struct scope *scope = &filter->scope;
	const char *interface;

	if (type == &header_type)
		return narrow_header(filter, *(const struct header *)record);
	if (type == &end_type)
		return take_end(filter, *(const struct end *)record);
	if (scope->probes && type->probe && !list_has(scope->probes, ",", type->probe))
		return 0;
	if (scope_narrows_processes(scope) && type->scope == SCOPE_PROCESS)
		return take_process(filter, record);
	if (scope_narrows_processes(scope) && !filter->live && type == &filter_match_type)
		return 0;
	/* An epoll set that is tied to no queue may yet explain this one. */
	interface = type->scope == SCOPE_INTERFACE ? record_text(record, "interface") : NULL;
	if (interface && scope->interface && !same_text(scope->interface, interface))
		return 0;
	filter->interface_seen |= !!interface;
	return pass_on(filter, record);
}

static int flush(struct sink *sink)
{
	return sink_flush(container_of(sink, struct scope_filter, sink)->next);
}

void scope_filter_init(struct scope_filter *filter, const struct scope *scope, bool live,
		       struct sink *next)
{
	*filter = (struct scope_filter){
		.sink = { take, flush },
		.scope = live ? (struct scope){ .unit = scope->unit,
						.container = scope->container,
						.interface = scope->interface }
			      : *scope,
		.next = next,
		.live = live,
		.matches.scope = &filter->scope,
		.family.scope = &filter->scope,
	};
}

void scope_filter_release(struct scope_filter *filter)
{
	family_release(&filter->family);
}
