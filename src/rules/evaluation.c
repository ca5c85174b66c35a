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

struct finding *add_finding(struct hearing *hearing, enum result result, const char *subject, ...)
{
	size_t serial = table_size(&hearing->findings);
	struct finding *finding = table_append(&hearing->findings, sizeof(*finding));
	va_list args;

	finding->terms = hearing->terms;
	finding->rule = hearing->terms->clause.rule;
	finding->serial = serial;
	finding->result = result;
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

void explain_no_process(struct finding *finding, const struct hearing *hearing)
{
	if (!hearing_missed(hearing, "vdso.processes")) {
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
	append(&finding->remedy, "slowpath tune lists the queues there are.");
	if (selector->queue.known)
		append(&finding->remedy,
		       " Where a driver does not number its queues, name the interface alone.");
}

const struct terms *hearing_terms(const struct hearing *hearing)
{
	return hearing->terms;
}

struct name hearing_filter(const struct hearing *hearing)
{
	return filter_of_rule(hearing->engine->header, hearing->terms->clause.rule);
}

bool hearing_has_failed(const struct hearing *hearing, const struct rule *rule,
			const char *workload)
{
	table_for_each(struct finding, finding, &hearing->findings)
		if (finding->rule == rule && finding->result == RESULT_FAIL &&
		    finding->terms->clause.severity <= hearing->terms->clause.severity &&
		    same_text(finding->workload, workload))
			return true;
	return false;
}

bool hearing_is_full(const struct hearing *hearing)
{
	return hearing->engine->max_findings &&
	       table_size(&hearing->findings) >= hearing->engine->max_findings;
}

const char *hearing_signal(const struct hearing *hearing, const char *signal)
{
	return header_signal(hearing->engine->header, signal);
}

bool hearing_missed(const struct hearing *hearing, const char *signal)
{
	return !strcmp(hearing_signal(hearing, signal) ?: SIGNAL_MISSING, SIGNAL_MISSING);
}

bool hearing_lacks(const struct hearing *hearing, const char *signal)
{
	return header_lacks(hearing->engine->header, signal);
}

int64_t hearing_lost_to(const struct hearing *hearing, const char *signal, const char *cause)
{
	struct name probe = probe_of_signal(signal);
	int64_t lost = 0;

	table_for_each(struct loss *, loss, &hearing->engine->losses)
		if ((list_has((*loss)->signals, ",", signal) ||
		     list_has((*loss)->signals, ",", probe.text)) &&
		    (!cause || same_text(cause, (*loss)->cause)))
			lost = add_clamped(lost, (*loss)->count.value);
	return lost;
}

int64_t hearing_lost(const struct hearing *hearing, const char *signal)
{
	return hearing_lost_to(hearing, signal, NULL);
}

int64_t hearing_end_ns(const struct hearing *hearing)
{
	return hearing->end->record.time_ns;
}

int64_t hearing_duration_ns(const struct hearing *hearing)
{
	return hearing_end_ns(hearing) - hearing->engine->header->record.time_ns;
}

double hearing_rate(const struct hearing *hearing, int64_t count)
{
	int64_t duration_ns = hearing_duration_ns(hearing);

	return (double)count * NSEC_PER_SEC /
	       (double)(duration_ns > NSEC_PER_SEC ? duration_ns : NSEC_PER_SEC);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Warnings come after all that decides the exit status. */
static int rank(const struct finding *finding)
{
	bool decides =
		finding->result < RESULT_PASS && finding->terms->clause.severity == SEVERITY_FAIL;

	return (int)finding->result + (decides ? 0 : RESULTS);
}

static int worst_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (rank(a) != rank(b))
		return ORDER(rank(a), rank(b));
	if (a->terms != b->terms)
		return ORDER(a->terms, b->terms);
	if (a->weight != b->weight)
		return ORDER(b->weight, a->weight);
	return ORDER(a->serial, b->serial);
}

void sort_findings(struct hearing *hearing)
{
	table_sort(&hearing->findings, worst_first);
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

void free_findings(struct hearing *hearing)
{
	table_clear(&hearing->findings, free_finding);
}
