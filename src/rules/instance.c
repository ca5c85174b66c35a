// SPDX-License-Identifier: GPL-2.0-only
#include "rules/instance.h"

#include <stdlib.h>
#include <string.h>

#include "record/scope.h"
#include "record/types/names.h"
#include "rules/rule.h"

#define MAX_PLACES 65536

static bool is_exception(const struct policy_entry *entry)
{
	return entry->severity != SEVERITY_FAIL && selector_keys(&entry->selector);
}

/* A policy replaces a built-in rule by naming it, unless it only makes exceptions to it. */
static bool keeps_built_in(const struct policy *policy, const struct rule *rule)
{
	if (!policy)
		return !rule->on_request;
	hash_map_for_each(struct policy_entry, entry, &policy->entries)
		if (entry->rule == rule && !is_exception(entry))
			return false;
	if (rule == &tune_drift_rule)
		return hash_map_size(&policy->tunings);
	if (rule == &guard_in_force_rule)
		return guards_anything(&policy->guard);
	return !rule->on_request &&
	       !(rule->is_promise ? policy->without_promises : policy->without_defaults);
}

/* The narrower of two entries wins; where neither is, only one that is off does. */
static bool overrides(const struct policy_entry *one, const struct policy_entry *other)
{
	if (selector_within(&other->selector, &one->selector))
		return false;
	return one->severity == SEVERITY_OFF || selector_within(&one->selector, &other->selector);
}

static void find_exceptions(struct rule_instance *all, size_t count)
{
	for (struct rule_instance *instance = all; instance < all + count; instance++) {
		instance->exceptions = xalloc(count * sizeof(*instance->exceptions));
		for (struct rule_instance *other = all; other < all + count; other++)
			if (overrides(&other->entry, &instance->entry))
				instance->exceptions[instance->exception_count++] = other;
	}
}

struct rule_instance *make_instances(const struct rule *const *chosen, const struct policy *policy,
				     size_t *count)
{
	static const struct policy empty;
	const struct policy *written = policy ? policy : &empty;
	size_t capacity = hash_map_size(&written->entries);
	struct rule_instance *all;
	/*
	 * A run that verify disturbed on purpose is held to other rules only if a policy names
	 * them.
	 */
	bool promises_only = chosen == verify_rules;

	if (promises_only)
		chosen = rules;
	for (size_t i = 0; chosen[i]; i++)
		capacity++;
	all = xalloc((capacity + 1) * sizeof(*all));
	for (*count = 0; *chosen; chosen++) {
		size_t first = *count;

		if (keeps_built_in(policy, *chosen) && (!promises_only || (*chosen)->is_promise))
			all[(*count)++].entry = built_in_entry(*chosen);
		hash_map_for_each(struct policy_entry, entry, &written->entries)
			if (entry->rule == *chosen)
				all[(*count)++].entry = *entry;
		find_exceptions(all + first, *count - first);
	}
	for (size_t i = 0; i < *count; i++) {
		all[i].tunings = &written->tunings;
		all[i].policy = written;
	}
	return all;
}

void free_instances(struct rule_instance *instance, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(instance[i].exceptions);
		hash_map_clear(&instance[i].cgroups, NULL);
		hash_map_clear(&instance[i].napi_ids, NULL);
	}
	free(instance);
}

static bool selects_name(const struct selector *selector, const struct process *process)
{
	return !selector->comm || comm_matches(selector->comm, process->comm);
}

static bool selects_process(const struct rule_instance *instance, const void *process)
{
	const struct selector *selector = &instance->entry.selector;
	struct scope place = { .cgroup = selector->cgroup,
			       .unit = selector->unit,
			       .container = selector->container };

	return selects_name(selector, process) && scope_places(&place, process);
}

static bool selects_cgroup(const struct rule_instance *instance, const void *cgroup)
{
	const struct selector *selector = &instance->entry.selector;

	if (selector->comm || selector->unit || selector->container)
		return hash_map_find(&instance->cgroups, cgroup, strlen(cgroup));
	return !selector->cgroup || cgroup_within(selector->cgroup, cgroup);
}

static bool selects_device(const struct selector *selector, const struct queue *queue)
{
	return selector_within(
		&(struct selector){ .interface = queue->interface, .queue = queue->queue },
		&(struct selector){ .interface = selector->interface, .queue = selector->queue });
}

static bool selects_queue(const struct rule_instance *instance, const void *subject)
{
	const struct selector *selector = &instance->entry.selector;
	const struct queue *queue = subject;

	return selects_device(selector, queue) &&
	       (!(selector_keys(selector) & BY_PROCESS) ||
		hash_map_find(&instance->napi_ids, &queue->napi_id.value, sizeof(int64_t)));
}

static bool selects_set(const struct rule_instance *instance, const void *subject)
{
	const struct napi_epoll *set = subject;

	return selects_process(instance, &set->process) &&
	       selects_device(&instance->entry.selector, &set->queue);
}

static bool covers(const struct rule_instance *instance,
		   bool (*selects)(const struct rule_instance *, const void *), const void *subject)
{
	if (!selects(instance, subject))
		return false;
	for (size_t i = 0; i < instance->exception_count; i++)
		if (selects(instance->exceptions[i], subject))
			return false;
	return true;
}

bool instance_covers_process(const struct rule_instance *instance, const struct process *process)
{
	return covers(instance, selects_process, process);
}

bool instance_covers_cgroup(const struct rule_instance *instance, const char *cgroup)
{
	return covers(instance, selects_cgroup, cgroup);
}

bool instance_covers_queue(const struct rule_instance *instance, const struct queue *queue)
{
	return covers(instance, selects_queue, queue);
}

bool instance_covers_set(const struct rule_instance *instance, const struct napi_epoll *set)
{
	return covers(instance, selects_set, set);
}

static void remember(struct hash_map *places, const void *key, size_t size)
{
	hash_map_get(places, key, size, 1, NULL);
	if (hash_map_size(places) > MAX_PLACES)
		hash_map_remove(places, hash_map_next(places, NULL));
}

/* An event of the kernel's own has no pid, and is in no cgroup. */
static bool cannot_be_placed(const struct rule_instance *instance, const struct record *record,
			     const struct process *process)
{
	const struct policy_entry *entry = &instance->entry;

	if (process->cgroup || !process->pid.known || record->type == &process_seen_type ||
	    !selector_has_place(&entry->selector) || !selects_name(&entry->selector, process))
		return false;
	return entry->rule->sees_all || !entry->rule->signal ||
	       same_text(record->type->probe, probe_of_signal(entry->rule->signal).text);
}

void instance_observe(struct rule_instance *instance, const struct record *record,
		      const struct process *process)
{
	const struct napi_epoll *set = RECORD_AS(napi_epoll, record);

	instance->unplaced += cannot_be_placed(instance, record, process);
	if (!(selector_keys(&instance->entry.selector) & BY_PROCESS) ||
	    !selects_process(instance, process))
		return;
	instance->process_seen = true;
	if (process->cgroup)
		remember(&instance->cgroups, process->cgroup, strlen(process->cgroup));
	if (set && set->queue.napi_id.known)
		remember(&instance->napi_ids, &set->queue.napi_id.value, sizeof(int64_t));
}

bool instance_admits(const struct rule_instance *instance, const struct process *process,
		     const struct queue *queue)
{
	if (queue && instance->entry.rule->selectors & BY_QUEUE)
		return instance_covers_queue(instance, queue);
	return !process || !(instance->entry.rule->selectors & BY_PROCESS) ||
	       instance_covers_process(instance, process);
}

struct text512 instance_subject(const struct rule_instance *instance, const char *everything)
{
	const struct selector *selector = &instance->entry.selector;

	return format_text("%s%s",
			   selector_keys(selector) ? selector_name(selector).text : everything,
			   instance->exception_count ? ", with exceptions" : "");
}
