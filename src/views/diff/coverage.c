// SPDX-License-Identifier: GPL-2.0-only
/* Where the two recordings did not see the same things, nothing can be said to be the same. */
#include <inttypes.h>
#include <json-c/json.h>

#include "record/listed_probes.h"
#include "views/diff/compare.h"

#define MAX_PROBES 16

static struct change *add_gap(struct comparison *comparison, const char *what, const char *old,
			      const char *new)
{
	struct change *change = add_change(comparison, &recording_measure, "%s", what);

	set_states(change, old, new);
	return change;
}

static struct text512 ending_of(const struct digest *digest)
{
	const struct end *end = digest->end;

	if (end_is_cut_short(end))
		return end_flaw(end);
	if (was_stopped_early(digest->header, end))
		return format_text("stopped early");
	return end->exit_status.value ? format_text("exit status %" PRId64, end->exit_status.value)
				      : format_text("whole");
}

static void compare_endings(struct comparison *comparison)
{
	struct text512 old = ending_of(comparison->old), new = ending_of(comparison->new);

	if (!same_text(old.text, "whole") || !same_text(new.text, "whole"))
		settle(add_gap(comparison, "ending", old.text, new.text), OUTCOME_UNKNOWN,
		       "An incomplete recording may lack what was to be compared. Record it again.");
}

static void compare_probes(struct comparison *comparison, const struct digest *digest)
{
	int count = 0;

	for_each_listed_probe(probe, digest->header) {
		bool in_old = header_lists_probe(comparison->old->header, probe.name),
		     in_new = header_lists_probe(comparison->new->header, probe.name);

		if (in_old != in_new && count++ < MAX_PROBES)
			settle(add_gap(comparison, format_text("%s probe", probe.name).text,
				       in_old ? "ran" : "did not run",
				       in_new ? "ran" : "did not run"),
			       OUTCOME_UNKNOWN, "Record both with the same --probe.");
	}
}

void compare_signal(struct comparison *comparison, const char *signal)
{
	const char *old = header_signal(comparison->old->header, signal);
	const char *new = header_signal(comparison->new->header, signal);

	if (old && new && !both_saw(comparison, signal))
		settle(add_gap(comparison, signal, short_name(old).text, short_name(new).text),
		       OUTCOME_UNKNOWN,
		       "No hook for it could be attached; slowpath doctor says why.");
}

/* Those that the figures come from. The rules answer for their own. */
static void compare_signals(struct comparison *comparison)
{
	for_each_subject(views)
		for (size_t i = 0; views->signals && views->signals[i]; i++)
			compare_signal(comparison, views->signals[i]);
}

static const char *scope_text(const struct header *header, const char *option)
{
	return json_object_get_string(json_object_object_get(header->scope, option));
}

/* The pids and the command may differ: that is what a comparison is for. */
static bool is_chosen(const struct header *header)
{
	return header->command || scope_text(header, "pid");
}

static bool narrows_processes(const char *option)
{
	return !same_text(option, "pid") && !same_text(option, "interface");
}

static bool has_filters_of(const struct header *header, const struct header *other)
{
	if (!other->scope)
		return true;
	json_object_object_foreach(other->scope, option, value)
		if (narrows_processes(option) &&
		    !json_object_equal(value, json_object_object_get(header->scope, option)))
			return false;
	return true;
}

static struct text512 processes_of(const struct header *header)
{
	struct text512 filters = { "" };

	if (header->scope) {
		json_object_object_foreach(header->scope, option, value)
			if (narrows_processes(option))
				filters = format_text("%s --%s %s", filters.text, option,
						      json_object_get_string(value) ?: "");
	}
	if (is_chosen(header))
		return format_text("chosen processes%s", filters.text);
	return format_text("%s", *filters.text ? filters.text + 1 : "all processes");
}

static void compare_scopes(struct comparison *comparison)
{
	const struct header *old = comparison->old->header, *new = comparison->new->header;
	const char *old_interface = scope_text(old, "interface") ?: "all";
	const char *new_interface = scope_text(new, "interface") ?: "all";

	comparison->other_processes = is_chosen(old) != is_chosen(new) ||
				      !has_filters_of(old, new) || !has_filters_of(new, old);
	if (comparison->other_processes)
		settle(add_gap(comparison, "scope", processes_of(old).text, processes_of(new).text),
		       OUTCOME_UNKNOWN,
		       "Only workloads that are in both recordings are compared. Record both with the same options.");
	comparison->other_interfaces = !same_text(old_interface, new_interface);
	if (comparison->other_interfaces)
		settle(add_gap(comparison, "interface", short_name(old_interface).text,
			       short_name(new_interface).text),
		       OUTCOME_UNKNOWN, "Record both with the same --interface.");
}

void compare_coverage(struct comparison *comparison)
{
	compare_endings(comparison);
	if (comparison->old->kind == KIND_VERIFY)
		return;
	if (comparison->old->kind == KIND_TRACE) {
		compare_probes(comparison, comparison->old);
		compare_probes(comparison, comparison->new);
		compare_signals(comparison);
	}
	compare_scopes(comparison);
}
