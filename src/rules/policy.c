// SPDX-License-Identifier: GPL-2.0-only
#include "rules/policy.h"

#include <inttypes.h>
#include <string.h>

#include "rules/rule.h"
#include "util/text.h"

struct policy_entry built_in_entry(const struct rule *rule)
{
	struct policy_entry entry = { .rule = rule,
				      .severity =
					      rule->only_warns ? SEVERITY_WARN : SEVERITY_FAIL };

	for (size_t i = 0; i < MAX_PARAMETERS; i++)
		entry.arguments[i].number = rule->parameters[i].fallback;
	return entry;
}

bool entry_was_asked_for(const struct policy_entry *entry)
{
	return entry->rule->on_request || (entry->line && (entry->severity == SEVERITY_FAIL ||
							   selector_keys(&entry->selector)));
}

struct selector selector_for(const struct scope *scope)
{
	return (struct selector){ .comm = scope->comm,
				  .cgroup = scope->cgroup,
				  .unit = scope->unit,
				  .container = scope->container };
}

bool selector_has_place(const struct selector *selector)
{
	return selector->cgroup || selector->unit || selector->container;
}

unsigned int selector_keys(const struct selector *selector)
{
	return (selector->comm || selector_has_place(selector) ? BY_PROCESS : 0) |
	       (selector->interface || selector->queue.known ? BY_QUEUE : 0);
}

bool selector_within(const struct selector *inner, const struct selector *outer)
{
	return (!outer->comm || comm_matches(outer->comm, inner->comm)) &&
	       (!outer->cgroup || cgroup_within(outer->cgroup, inner->cgroup)) &&
	       (!outer->unit || same_text(outer->unit, inner->unit)) &&
	       (!outer->container || same_text(outer->container, inner->container)) &&
	       (!outer->interface || same_text(outer->interface, inner->interface)) &&
	       (!outer->queue.known ||
		(inner->queue.known && inner->queue.value == outer->queue.value));
}

struct text512 selector_name(const struct selector *selector)
{
	struct text512 name = format_text("%s", selector->comm ? selector->comm : "");

	if (selector->container)
		name = format_text("%s%scontainer %s", name.text, *name.text ? " in " : "",
				   selector->container);
	if (selector->unit)
		name = format_text("%s%s%s", name.text, *name.text ? " in " : "", selector->unit);
	if (selector->cgroup)
		name = format_text("%s in %s", *name.text ? name.text : "processes",
				   selector->cgroup);
	if (selector->interface)
		name = format_text("%s%s%s", name.text, *name.text ? " on " : "",
				   selector->interface);
	if (selector->queue.known)
		name = format_text("%s%squeue %" PRId64, name.text, *name.text ? " " : "",
				   selector->queue.value);
	return name;
}

bool names_include(const char *names, const char *name)
{
	return name && list_has(names, "\n", name);
}

bool names_include_comm(const char *names, const char *comm)
{
	for (size_t length; *names; names += length + 1) {
		length = strcspn(names, "\n");
		if (comm_matches(format_text("%.*s", (int)length, names).text, comm))
			return true;
	}
	return false;
}

struct text512 show_names(const char *names)
{
	struct text512 name = { "" };

	for (size_t length; *names; names += length + 1) {
		length = strcspn(names, "\n");
		name = format_text("%s%s%.*s", name.text, *name.text ? ", " : "", (int)length,
				   names);
	}
	return *name.text ? name : format_text("none");
}
