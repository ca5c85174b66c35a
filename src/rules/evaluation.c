// SPDX-License-Identifier: GPL-2.0-only
#include "rules/evaluation.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "record/json.h"
#include "util/text.h"
#include "util/units.h"

const char *const result_names[RESULTS] = { "fail", "unknown", "pass", "skip" };

enum result result_of(const struct verdict *verdict)
{
	for (enum result result = RESULT_FAIL; result < RESULTS; result++)
		if (same_text(result_names[result], verdict->result))
			return result;
	return RESULT_UNKNOWN;
}

bool only_warns(const struct verdict *verdict)
{
	return verdict->severity && result_of(verdict) < RESULT_PASS;
}

struct finding *add_finding(struct evaluation *evaluation, enum result result, const char *subject,
			    ...)
{
	size_t serial = hash_map_size(&evaluation->findings);
	struct finding *finding = hash_map_append(&evaluation->findings, sizeof(*finding));
	va_list args;

	finding->instance = evaluation->instance;
	finding->rule = evaluation->instance->entry.rule;
	finding->serial = serial;
	finding->result = result;
	finding->severity = evaluation->instance->entry.severity;
	va_start(args, subject);
	finding->subject = xvasprintf(subject, args);
	va_end(args);
	return finding;
}

void key_finding(struct finding *finding, const char *format, ...)
{
	va_list args;

	free(finding->key);
	va_start(args, format);
	finding->key = xvasprintf(format, args);
	va_end(args);
}

static struct json_object *evidence_of(struct finding *finding)
{
	if (!finding->evidence)
		finding->evidence = must_have(json_object_new_object());
	return finding->evidence;
}

void add_evidence(struct finding *finding, const char *name, struct num value)
{
	json_add_number(evidence_of(finding), name, value);
}

void add_evidence_flag(struct finding *finding, const char *name, bool flag)
{
	json_add_flag(evidence_of(finding), name, flag);
}

void add_evidence_text(struct finding *finding, const char *name, const char *text)
{
	json_add_text(evidence_of(finding), name, text);
}

void doubt_finding(struct finding *finding, int64_t lost)
{
	finding->result = RESULT_UNKNOWN;
	finding->doubted = true;
	append(&finding->reason, " But up to %s went unseen, which could change that.",
	       show_counted(lost, "event").text);
	replace_text(
		&finding->remedy,
		"Run again with less load or fewer probes; the loss records of slowpath trace give the cause.");
	add_evidence(finding, "lost", NUM(lost));
}

void doubt_unplaced(struct finding *finding, int64_t records)
{
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason, " But %s had no cgroup, and may be in this entry's scope.",
	       show_counted(records, "record").text);
	replace_text(&finding->remedy, "Scope the entry by comm, or judge the whole host.");
}

void explain_no_process(struct finding *finding, const struct evaluation *evaluation)
{
	if (!evaluation_missed(evaluation, "vdso.processes")) {
		replace_text(&finding->reason, "No such process ran while slowpath watched.");
		replace_text(
			&finding->remedy,
			"Start it first, or correct the policy: /proc/PID/comm and /proc/PID/cgroup have the names to use.");
	} else {
		replace_text(
			&finding->reason,
			"No such process left a record, and this run did not list the processes that ran.");
		replace_text(&finding->remedy, "Run again with the vdso probe, which lists them.");
	}
}

void explain_no_queue(struct finding *finding, const struct selector *selector)
{
	append(&finding->reason, "No such queue was seen.");
	append(&finding->remedy, "Run slowpath tune to list the queues.");
	if (selector->queue.known)
		append(&finding->remedy,
		       " Where a driver does not number its queues, name the interface alone.");
}

const struct rule_instance *evaluation_instance(const struct evaluation *evaluation)
{
	return evaluation->instance;
}

struct text512 evaluation_filter(const struct evaluation *evaluation)
{
	return filter_of_rule(evaluation->engine->header, evaluation->instance->entry.rule);
}

bool evaluation_has_failed(const struct evaluation *evaluation, const struct rule *rule,
			   const char *workload)
{
	hash_map_for_each(struct finding, finding, &evaluation->findings)
		if (finding->rule == rule && finding->result == RESULT_FAIL &&
		    finding->severity <= evaluation->instance->entry.severity &&
		    same_text(finding->workload, workload))
			return true;
	return false;
}

bool evaluation_is_full(const struct evaluation *evaluation)
{
	return evaluation->engine->max_findings &&
	       hash_map_size(&evaluation->findings) >= evaluation->engine->max_findings;
}

const char *evaluation_signal(const struct evaluation *evaluation, const char *signal)
{
	return header_signal(evaluation->engine->header, signal);
}

bool evaluation_missed(const struct evaluation *evaluation, const char *signal)
{
	return !strcmp(evaluation_signal(evaluation, signal) ?: SIGNAL_MISSING, SIGNAL_MISSING);
}

bool evaluation_lacks(const struct evaluation *evaluation, const char *signal)
{
	return header_lacks(evaluation->engine->header, signal);
}

int64_t evaluation_lost_to(const struct evaluation *evaluation, const char *signal,
			   const char *cause)
{
	struct text512 probe = probe_of_signal(signal);
	int64_t lost = 0;

	hash_map_for_each(struct loss *, loss, &evaluation->engine->losses)
		if ((list_has((*loss)->signals, ",", signal) ||
		     list_has((*loss)->signals, ",", probe.text)) &&
		    (!cause || same_text(cause, (*loss)->cause)))
			lost = add_clamped(lost, (*loss)->count.value);
	return lost;
}

int64_t evaluation_lost(const struct evaluation *evaluation, const char *signal)
{
	return evaluation_lost_to(evaluation, signal, NULL);
}

int64_t evaluation_end_ns(const struct evaluation *evaluation)
{
	return evaluation->end->record.time_ns;
}

int64_t evaluation_duration_ns(const struct evaluation *evaluation)
{
	return evaluation_end_ns(evaluation) - evaluation->engine->header->record.time_ns;
}

double evaluation_rate(const struct evaluation *evaluation, int64_t count)
{
	int64_t duration_ns = evaluation_duration_ns(evaluation);

	return (double)count * NSEC_PER_SEC /
	       (double)(duration_ns > NSEC_PER_SEC ? duration_ns : NSEC_PER_SEC);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Warnings come after all that decides the exit status. */
static int rank(const struct finding *finding)
{
	bool decides = finding->result < RESULT_PASS && finding->severity == SEVERITY_FAIL;

	return (int)finding->result + (decides ? 0 : RESULTS);
}

static int worst_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (rank(a) != rank(b))
		return ORDER(rank(a), rank(b));
	if (a->instance != b->instance)
		return ORDER(a->instance, b->instance);
	if (a->weight != b->weight)
		return ORDER(b->weight, a->weight);
	return ORDER(a->serial, b->serial);
}

void sort_findings(struct evaluation *evaluation)
{
	hash_map_sort(&evaluation->findings, worst_first);
}

static void free_finding(void *value)
{
	struct finding *finding = value;

	free(finding->subject);
	free(finding->key);
	free(finding->reason);
	free(finding->remedy);
	json_object_put(finding->evidence);
}

void free_findings(struct evaluation *evaluation)
{
	hash_map_clear(&evaluation->findings, free_finding);
}
