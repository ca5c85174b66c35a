/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A policy entry in force during one run: what it covers, once narrower entries have taken their
 * part.
 */
#ifndef RULES_INSTANCE_H
#define RULES_INSTANCE_H

#include "record/types/napi.h"
#include "rules/policy.h"
#include "util/hash_map.h"

struct rule_instance {
	struct policy_entry entry;
	const struct hash_map *tunings; /* the policy's */
	const struct policy *policy;	/* an empty one if there is none */
	const struct rule_instance **exceptions;
	size_t exception_count;

	/* Where processes that the selector names have been seen. */
	bool process_seen;
	struct hash_map cgroups, napi_ids;
	int64_t unplaced; /* records that it might select, but which have no cgroup */
};

/*
 * The instances of each of the chosen rules, in their order, as the policy has them; it may be
 * NULL. Some may be off, and serve only as exceptions.
 */
struct rule_instance *make_instances(const struct rule *const *chosen, const struct policy *policy,
				     size_t *count);
void free_instances(struct rule_instance *instance, size_t count);

/* For a record that is about this process. */
void instance_observe(struct rule_instance *instance, const struct record *record,
		      const struct process *process);

/* False for a record about a process or a queue that is not covered. Either may be NULL. */
bool instance_admits(const struct rule_instance *instance, const struct process *process,
		     const struct queue *queue);

bool instance_covers_process(const struct rule_instance *instance, const struct process *process);
/* For these two a process selects the cgroup that it is in, or the queues that it reads. */
bool instance_covers_cgroup(const struct rule_instance *instance, const char *cgroup);
bool instance_covers_queue(const struct rule_instance *instance, const struct queue *queue);
bool instance_covers_set(const struct rule_instance *instance, const struct napi_epoll *set);

static inline struct num instance_number(const struct rule_instance *instance, size_t parameter)
{
	return instance->entry.arguments[parameter].number;
}

static inline const char *instance_names(const struct rule_instance *instance, size_t parameter)
{
	return instance->entry.arguments[parameter].names;
}

/* The name of what is covered, given the name for everything. */
struct text512 instance_subject(const struct rule_instance *instance, const char *everything);

#endif
