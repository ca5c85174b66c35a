/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the rules over a stream of records, and puts their verdicts into it before the end. */
#ifndef RULES_ENGINE_H
#define RULES_ENGINE_H

#include "rules/whole_run.h"
#include "util/hash_map.h"

struct engine {
	struct sink sink;
	struct sink *next;
	const struct rule *const *chosen;
	const struct policy *policy;
	const char *probes;
	struct rule_instance *instances;
	void **states; /* NULL for instances that are off */
	size_t count;
	bool scoped; /* some instances select processes or queues */
	struct header *header;
	struct hash_map losses;
	struct coverage coverage;
	int64_t results[RESULTS]; /* warnings apart */
	bool command_failed;
	size_t max_findings; /* if set, a rule may sum up those past it in one */
};

/*
 * With no rules chosen it takes those that fit the header. The policy may be NULL, and must outlast
 * the engine. probes is NULL, or the comma-separated ones whose rules to judge.
 */
void engine_init(struct engine *engine, const struct rule *const *chosen,
		 const struct policy *policy, const char *probes, struct sink *next);
enum exit_status engine_exit_status(const struct engine *engine);
void engine_release(struct engine *engine);

#endif
