// SPDX-License-Identifier: GPL-2.0-only
#include "rules/instance.h"

#include <stdlib.h>
#include <string.h>

#include "record/scope.h"
#include "record/types/names.h"
#include "rules/rule.h"

#define MAX_PLACES 65536

static bool is_exception(const struct clause *clause)
{
	return clause->severity != SEVERITY_FAIL && selector_keys(&clause->selector);
}

/* A policy replaces a built-in rule by naming it, unless it only makes exceptions to it. */
static bool keeps_built_in(const struct policy *policy, const struct rule *rule)
{
	if (!policy)
		return !rule->on_request;
	table_for_each(struct clause, clause, &policy->clauses)
		if (clause->rule == rule && !is_exception(clause))
			return false;
	if (rule == &tune_drift_rule)
		return table_size(&policy->tunings);
	return !rule->on_request &&
	       !(rule->is_promise ? policy->without_promises : policy->without_defaults);
}

/* The narrower of two clauses prevails; where neither is, only one that is off does. */
static bool prevails(const struct clause *one, const struct clause *other)
{
	if (selector_within(&other->selector, &one->selector))
		return false;
	return one->severity == SEVERITY_OFF || selector_within(&one->selector, &other->selector);
}

static void find_exceptions(struct terms *all, size_t count)
{
	for (struct terms *terms = all; terms < all + count; terms++) {
		terms->exceptions = xalloc(count * sizeof(*terms->exceptions));
		for (struct terms *other = all; other < all + count; other++)
			if (prevails(&other->clause, &terms->clause))
				terms->exceptions[terms->exception_count++] = other;
	}
}

struct terms *draw_up_terms(const struct rule *const *chosen, const struct policy *policy,
			    size_t *count)
{
	static const struct policy empty;
	const struct policy *written = policy ? policy : &empty;
	size_t capacity = table_size(&written->clauses);
	struct terms *all;
	/* A run that verify disturbed on purpose is held to other rules only if a policy names
	 * them. */
	bool promises_only = chosen == verify_rules;

	if (promises_only)
		chosen = rules;
	for (size_t i = 0; chosen[i]; i++)
		capacity++;
	all = xalloc((capacity + 1) * sizeof(*all));
	for (*count = 0; *chosen; chosen++) {
		size_t first = *count;

		if (keeps_built_in(policy, *chosen) && (!promises_only || (*chosen)->is_promise))
			all[(*count)++].clause = built_in_clause(*chosen);
		table_for_each(struct clause, clause, &written->clauses)
			if (clause->rule == *chosen)
				all[(*count)++].clause = *clause;
		find_exceptions(all + first, *count - first);
	}
	for (size_t i = 0; i < *count; i++)
		all[i].tunings = &written->tunings;
	return all;
}

void free_terms(struct terms *terms, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(terms[i].exceptions);
		table_clear(&terms[i].cgroups, NULL);
		table_clear(&terms[i].napi_ids, NULL);
	}
	free(terms);
}

static bool selects_name(const struct selector *selector, const struct process *process)
{
	return !selector->comm || comm_matches(selector->comm, process->comm);
}

static bool selects_process(const struct terms *terms, const void *process)
{
	const struct selector *selector = &terms->clause.selector;
	struct scope place = { .cgroup = selector->cgroup,
			       .unit = selector->unit,
			       .container = selector->container };

	return selects_name(selector, process) && scope_places(&place, process);
}

static bool selects_cgroup(const struct terms *terms, const void *cgroup)
{
	const struct selector *selector = &terms->clause.selector;

	if (selector->comm || selector->unit || selector->container)
		return table_find(&terms->cgroups, cgroup, strlen(cgroup));
	return !selector->cgroup || cgroup_within(selector->cgroup, cgroup);
}

static bool selects_device(const struct selector *selector, const struct queue *queue)
{
	return selector_within(
		&(struct selector){ .interface = queue->interface, .queue = queue->queue },
		&(struct selector){ .interface = selector->interface, .queue = selector->queue });
}

static bool selects_queue(const struct terms *terms, const void *subject)
{
	const struct selector *selector = &terms->clause.selector;
	const struct queue *queue = subject;

	return selects_device(selector, queue) &&
	       (!(selector_keys(selector) & BY_PROCESS) ||
		table_find(&terms->napi_ids, &queue->napi_id.value, sizeof(int64_t)));
}

static bool selects_set(const struct terms *terms, const void *subject)
{
	const struct napi_epoll *set = subject;

	return selects_process(terms, &set->process) &&
	       selects_device(&terms->clause.selector, &set->queue);
}

static bool covers(const struct terms *terms, bool (*selects)(const struct terms *, const void *),
		   const void *subject)
{
	if (!selects(terms, subject))
		return false;
	for (size_t i = 0; i < terms->exception_count; i++)
		if (selects(terms->exceptions[i], subject))
			return false;
	return true;
}

bool terms_cover_process(const struct terms *terms, const struct process *process)
{
	return covers(terms, selects_process, process);
}

bool terms_cover_cgroup(const struct terms *terms, const char *cgroup)
{
	return covers(terms, selects_cgroup, cgroup);
}

bool terms_cover_queue(const struct terms *terms, const struct queue *queue)
{
	return covers(terms, selects_queue, queue);
}

bool terms_cover_set(const struct terms *terms, const struct napi_epoll *set)
{
	return covers(terms, selects_set, set);
}

static void remember(struct table *places, const void *key, size_t size)
{
	table_get(places, key, size, 1, NULL);
	if (table_size(places) > MAX_PLACES)
		table_remove(places, table_next(places, NULL));
}

/* An event of the kernel's own has no pid, and is in no cgroup. */
static bool cannot_be_placed(const struct terms *terms, const struct record *record,
			     const struct process *process)
{
	const struct clause *clause = &terms->clause;

	if (process->cgroup || !process->pid.known || record->type == &process_seen_type ||
	    !selector_has_place(&clause->selector) || !selects_name(&clause->selector, process))
		return false;
	return clause->rule->sees_all || !clause->rule->signal ||
	       same_text(record->type->probe, probe_of_signal(clause->rule->signal).text);
}

void terms_observe(struct terms *terms, const struct record *record, const struct process *process)
{
	const struct napi_epoll *set = RECORD_AS(napi_epoll, record);

	terms->unplaced += cannot_be_placed(terms, record, process);
	if (!(selector_keys(&terms->clause.selector) & BY_PROCESS) ||
	    !selects_process(terms, process))
		return;
	terms->process_seen = true;
	if (process->cgroup)
		remember(&terms->cgroups, process->cgroup, strlen(process->cgroup));
	if (set && set->queue.napi_id.known)
		remember(&terms->napi_ids, &set->queue.napi_id.value, sizeof(int64_t));
}

bool terms_admit(const struct terms *terms, const struct process *process,
		 const struct queue *queue)
{
	if (queue && terms->clause.rule->selectors & BY_QUEUE)
		return terms_cover_queue(terms, queue);
	return !process || !(terms->clause.rule->selectors & BY_PROCESS) ||
	       terms_cover_process(terms, process);
}

struct name terms_subject(const struct terms *terms, const char *everything)
{
	const struct selector *selector = &terms->clause.selector;

	return make_name("%s%s",
			 selector_keys(selector) ? selector_name(selector).text : everything,
			 terms->exception_count ? ", with exceptions" : "");
}
