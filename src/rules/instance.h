/* SPDX-License-Identifier: GPL-2.0-only */
/* A clause in force during one run: what it covers, once narrower clauses have taken their part. */
#ifndef RULES_INSTANCE_H
#define RULES_INSTANCE_H

#include "record/types/napi.h"
#include "rules/policy.h"
#include "util/hash_map.h"

struct terms {
	struct clause clause;
	const struct table *tunings; /* the policy's */
	const struct terms **exceptions;
	size_t exception_count;

	/* Where processes that the selector names have been seen. */
	bool process_seen;
	struct table cgroups, napi_ids;
	int64_t unplaced; /* records that it might select, but which have no cgroup */
};

/*
 * The terms for each of the chosen rules, in their order, as the policy has them; it may be NULL.
 * Some may be off, and serve only as exceptions.
 */
struct terms *draw_up_terms(const struct rule *const *chosen, const struct policy *policy,
			    size_t *count);
void free_terms(struct terms *terms, size_t count);

/* For a record that is about this process. */
void terms_observe(struct terms *terms, const struct record *record, const struct process *process);

/* False for a record about a process or a queue that is not covered. Either may be NULL. */
bool terms_admit(const struct terms *terms, const struct process *process,
		 const struct queue *queue);

bool terms_cover_process(const struct terms *terms, const struct process *process);
/* For these two a process selects the cgroup that it is in, or the queues that it reads. */
bool terms_cover_cgroup(const struct terms *terms, const char *cgroup);
bool terms_cover_queue(const struct terms *terms, const struct queue *queue);
bool terms_cover_set(const struct terms *terms, const struct napi_epoll *set);

static inline struct num terms_number(const struct terms *terms, size_t parameter)
{
	return terms->clause.arguments[parameter].number;
}

static inline const char *terms_names(const struct terms *terms, size_t parameter)
{
	return terms->clause.arguments[parameter].names;
}

/* The name of what is covered, given the name for everything. */
struct name terms_subject(const struct terms *terms, const char *everything);

#endif
