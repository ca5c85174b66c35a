// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/verdicts.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "views/digest/notes.h"

#define MAX_RULES 1024
#define MAX_FAILURES 1024

/* A policy may apply one rule several times over. From the heap. */
static char *index_of(const struct verdicts *verdicts, const struct verdict *verdict,
		      const char *name)
{
	return xasprintf("%d %" PRId64 " %.512s", !!verdict->severity,
			 verdicts->by_policy_line ? verdict->policy_line.value : 0, name);
}

static void *find(const struct verdicts *verdicts, const struct hash_map *table,
		  const struct verdict *verdict, const char *name)
{
	char *index = index_of(verdicts, verdict, name);
	void *found = hash_map_find(table, index, strlen(index));

	free(index);
	return found;
}

static void *insert(const struct verdicts *verdicts, struct hash_map *table, size_t size,
		    const struct verdict *verdict, const char *name)
{
	char *index = index_of(verdicts, verdict, name);
	void *made = hash_map_get(table, index, strlen(index), size, NULL);

	free(index);
	return made;
}

static const char *evidence_of(const struct verdict *verdict, const char *name)
{
	return json_object_get_string(json_object_object_get(verdict->evidence, name));
}

static struct failure describe_failure(const struct verdict *verdict)
{
	const char *workload = evidence_of(verdict, "workload");

	return (struct failure){
		.verdict = small_copy(&verdict->record),
		.key = xstrdup(verdict_key(verdict).text),
		.workload = workload ? xstrdup(format_text("%s", workload).text) : NULL,
		.interface = short_name(evidence_of(verdict, "interface") ?: ""),
		.cause = short_name(evidence_of(verdict, "cause") ?: ""),
		.peak_rate = json_object_get_double(
			json_object_object_get(verdict->evidence, "per_second")),
		.of_process = workload || evidence_of(verdict, "pid"),
		.of_rate = same_text(verdict->rule, "vdso-fallbacks") &&
			   evidence_of(verdict, "per_second"),
	};
}

const struct failure *failure_like(const struct verdicts *verdicts, const struct failure *failure)
{
	return find(verdicts, &verdicts->failures, failure->verdict, failure->key);
}

static void add_failure(struct verdicts *verdicts, const struct verdict *verdict)
{
	struct text512 key = verdict_key(verdict);
	struct failure *failure = find(verdicts, &verdicts->failures, verdict, key.text);

	if (!failure && hash_map_size(&verdicts->failures) == MAX_FAILURES) {
		verdicts->failures_left_out = true;
		return;
	}
	if (!failure) {
		failure =
			insert(verdicts, &verdicts->failures, sizeof(*failure), verdict, key.text);
		*failure = describe_failure(verdict);
	}
	figures_add(failure->figures, verdict);
}

const struct rule_summary *summary_of(const struct verdicts *verdicts, const struct verdict *like)
{
	return find(verdicts, &verdicts->summaries, like, like->rule);
}

static void add_summary(struct verdicts *verdicts, const struct verdict *verdict)
{
	enum result result = result_of(verdict);
	struct rule_summary *summary;

	if (hash_map_size(&verdicts->summaries) == MAX_RULES && !summary_of(verdicts, verdict)) {
		verdicts->failures_left_out = true;
		return;
	}
	summary = insert(verdicts, &verdicts->summaries, sizeof(*summary), verdict, verdict->rule);
	if (result == RESULT_UNKNOWN && !summary->unknown)
		summary->unknown = small_copy(&verdict->record);
	if (summary->worst && summary->result <= result)
		return;
	record_free(summary->worst);
	summary->worst = small_copy(&verdict->record);
	summary->result = result;
}

/* A flood of one rule's failures must leave room for other rules, its own sum and its doubts. */
static bool only_repeats(const struct verdicts *verdicts, const struct verdict *verdict)
{
	const struct rule_summary *summary = summary_of(verdicts, verdict);

	return summary && !evidence_of(verdict, "workloads") && !evidence_of(verdict, "further") &&
	       (summary->unknown || result_of(verdict) != RESULT_UNKNOWN);
}

void verdicts_add(struct verdicts *verdicts, const struct verdict *verdict)
{
	size_t room = only_repeats(verdicts, verdict) ? VERDICTS_KEPT / 2 : VERDICTS_KEPT;

	verdicts->has_keys |= verdict->key != NULL;
	verdicts->fails_by_policy |= verdict->policy_line.known &&
				     result_of(verdict) < RESULT_PASS && !verdict->severity;
	if (only_warns(verdict))
		verdicts->warnings++;
	else
		verdicts->results[result_of(verdict)]++;
	if (verdicts->kept_count < room)
		verdicts->kept[verdicts->kept_count++] = small_copy(&verdict->record);
	add_summary(verdicts, verdict);
	if (result_of(verdict) == RESULT_FAIL)
		add_failure(verdicts, verdict);
}

int64_t verdicts_count(const struct verdicts *verdicts)
{
	int64_t count = verdicts->warnings;

	for (int i = 0; i < RESULTS; i++)
		count += verdicts->results[i];
	return count;
}

static void free_summary(void *value)
{
	struct rule_summary *summary = value;

	record_free(summary->worst);
	record_free(summary->unknown);
}

static void free_failure(void *value)
{
	struct failure *failure = value;

	record_free(failure->verdict);
	free(failure->key);
	free(failure->workload);
}

void verdicts_release(struct verdicts *verdicts)
{
	while (verdicts->kept_count)
		record_free(verdicts->kept[--verdicts->kept_count]);
	hash_map_clear(&verdicts->summaries, free_summary);
	hash_map_clear(&verdicts->failures, free_failure);
}
