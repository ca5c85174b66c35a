// SPDX-License-Identifier: GPL-2.0-only
#include "rules/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rules/evaluation.h"
#include "util/text.h"
#include "util/units.h"

/* Returns whether the rule itself was heard. */
static bool hear_rule(struct hearing *hearing, const struct rule *rule, void *state)
{
	const char *mechanism = rule->signal ? hearing_signal(hearing, rule->signal) : "";
	const char *chosen = hearing->engine->probes;
	struct name probe = probe_of_signal(rule->signal ? rule->signal : "");
	bool asked_for = chosen && list_has(chosen, ",", probe.text);
	struct finding *finding;

	if (rule->signal && ((chosen && !asked_for) || (!mechanism && !asked_for))) {
		finding = add_finding(hearing, RESULT_SKIP, "host");
		finding->settled = true;
		append(&finding->reason, "The probe that it needs was not selected.");
	} else if (!mechanism) {
		finding = add_finding(hearing, RESULT_UNKNOWN, "host");
		append(&finding->reason, "The recording was made without the %s probe.",
		       probe.text);
		append(&finding->remedy, "Record again with --probe %s.", chosen);
	} else if (!strcmp(mechanism, SIGNAL_MISSING)) {
		finding = add_finding(hearing, RESULT_UNKNOWN, "host");
		append(&finding->reason, "No source of %s could be attached.", rule->signal);
		append(&finding->remedy, "The first lines of slowpath trace --probe %s say why.",
		       probe.text);
	} else {
		rule->judge(state, hearing);
		return true;
	}
	return false;
}

/* Making a rule a warning, and no more, asks nothing new of it. */
static bool was_asked_for(const struct clause *clause)
{
	return clause->rule->on_request || (clause->line && (clause->severity == SEVERITY_FAIL ||
							     selector_keys(&clause->selector)));
}

static void doubt_unplaced(struct finding *finding, int64_t records)
{
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason, " But %s had no cgroup, and may be in this entry's scope.",
	       show_counted(records, "record").text);
	replace_text(&finding->remedy, "Scope the entry by comm, or judge the whole host.");
}

/* Some causes of loss have a cure of their own. */
static void explain_loss(struct finding *finding, const struct hearing *hearing)
{
	const char *signal = finding->rule->signal;

	table_for_each(struct loss *, loss, &hearing->engine->losses) {
		const struct loss_cause *cause = loss_cause_named((*loss)->cause);

		if (!signal || !cause || !cause->remedy ||
		    !(hearing_lost_to(hearing, signal, cause->name) ||
		      list_has(finding->rule->further_signals, ",", (*loss)->signals)))
			continue;
		append(&finding->reason, " That is because %s.", cause->why);
		replace_text(&finding->remedy, cause->remedy);
		return;
	}
}

/* An entry that a user wrote gives no all-clear without having had something to judge. */
static void hear_terms(struct hearing *hearing, void *state, struct finding **latest)
{
	const struct terms *terms = hearing->terms;
	const struct clause *clause = &terms->clause;
	bool heard = hear_rule(hearing, clause->rule, state);
	struct finding *first = table_next(&hearing->findings, *latest);
	enum result worst = RESULT_SKIP;

	for (struct finding *finding = first; finding;
	     finding = table_next(&hearing->findings, finding)) {
		if (finding->doubted)
			explain_loss(finding, hearing);
		if (heard && terms->unplaced && finding->result >= RESULT_PASS)
			doubt_unplaced(finding, terms->unplaced);
		worst = finding->result < worst ? finding->result : worst;
		*latest = finding;
	}
	if (!first || worst < RESULT_PASS || !was_asked_for(clause))
		return;
	if (heard && selector_keys(&clause->selector) & BY_PROCESS && !terms->process_seen) {
		first->result = RESULT_UNKNOWN;
		replace_text(&first->subject, selector_name(&clause->selector).text);
		replace_text(&first->key, NULL);
		explain_no_process(first, hearing);
	} else if (worst == RESULT_SKIP) {
		first->result = RESULT_UNKNOWN;
		append(&first->reason, " So the policy's entry had nothing to judge.");
		if (!first->remedy && !heard)
			append(&first->remedy, "Run again with the %s probe.",
			       probe_of_signal(clause->rule->signal).text);
		else if (!first->remedy)
			append(&first->remedy,
			       "Check while the host does its usual work, or narrow or remove the entry.");
	}
}

/* A policy's entry is known by its scope, which outlasts an edit that moves its line. */
static struct name make_key(const struct finding *finding, struct table *taken)
{
	const struct clause *clause = &finding->terms->clause;
	const char *subject = finding->key ? finding->key : finding->subject;
	struct name scope = selector_name(&clause->selector);
	struct name key = make_name("%s: %.300s", finding->rule->name, subject);
	int *uses;

	if (!strstr(subject, scope.text))
		key = make_name("%s [%.140s]", key.text, scope.text);
	uses = table_get(taken, key.text, strlen(key.text), sizeof(*uses), NULL);
	return ++*uses == 1 ? key : make_name("%s (%d)", key.text, *uses);
}

/* Before sorting, so that twin entries keep their keys whichever of them fails. */
static void make_keys(struct hearing *hearing)
{
	struct table taken = { 0 };

	table_for_each(struct finding, finding, &hearing->findings)
		replace_text(&finding->key, make_key(finding, &taken).text);
	table_clear(&taken, NULL);
}

static int give_verdicts(struct engine *engine, const struct end *end)
{
	struct hearing hearing = { .engine = engine, .end = end };
	struct finding *latest = NULL;
	int error = 0;

	for (size_t i = 0; i < engine->count; i++) {
		hearing.terms = &engine->terms[i];
		if (engine->states[i])
			hear_terms(&hearing, engine->states[i], &latest);
	}
	judge_whole_run(&hearing);
	make_keys(&hearing);
	sort_findings(&hearing);
	table_for_each(struct finding, finding, &hearing.findings) {
		const struct clause *clause = &finding->terms->clause;
		struct name filter = filter_of_rule(engine->header, finding->rule);
		struct verdict verdict = {
			.record = { &verdict_type, end->record.time_ns, end->record.wall_ns },
			.rule = finding->rule->name,
			.subject = finding->subject,
			.key = finding->key,
			.result = result_names[finding->result],
			.reason = finding->reason,
			.remedy = finding->remedy,
			.evidence = finding->evidence,
			.filter = *filter.text ? filter.text : NULL,
			.severity = clause->severity == SEVERITY_WARN ? "warning" : NULL,
			.policy_line = NUM_IF(clause->line, clause->line),
		};
		int refused = engine->next->take(engine->next, &verdict.record);

		engine->results[finding->result] += !verdict.severity;
		error = error ? error : refused;
	}
	free_findings(&hearing);
	return error;
}

static void note_loss(struct engine *engine, const struct loss *loss)
{
	struct loss **total = table_get_named(&engine->losses, sizeof(void *), NULL, "%s %s",
					      loss->signals, loss->cause);

	if (*total)
		record_accumulate(&(*total)->record, &loss->record);
	else
		*total = record_copy(&loss->record);
}

static void observe(struct engine *engine, const struct record *record)
{
	const struct process *process = engine->scoped ? record_process(record) : NULL;
	const struct queue *queue = engine->scoped ? record_queue(record) : NULL;

	for (size_t i = 0; process && i < engine->count; i++)
		terms_observe(&engine->terms[i], record, process);
	for (size_t i = 0; i < engine->count; i++) {
		const struct terms *terms = &engine->terms[i];
		const struct rule *rule = terms->clause.rule;

		if (engine->states[i] &&
		    (!engine->scoped || rule->sees_all || terms_admit(terms, process, queue)))
			rule->observe(engine->states[i], record);
	}
}

static int begin(struct engine *engine, const struct header *header)
{
	const struct rule *const *chosen = engine->chosen ? engine->chosen : rules_for(header);

	if (engine->policy && chosen == doctor_rules)
		return fail(
			EINVAL,
			"the recording is from doctor, which a policy cannot judge; drop --policy");
	engine->header = record_copy(&header->record);
	engine->terms = draw_up_terms(chosen, engine->policy, &engine->count);
	engine->states = xalloc((engine->count + 1) * sizeof(*engine->states));
	for (size_t i = 0; i < engine->count; i++) {
		const struct terms *terms = &engine->terms[i];

		engine->scoped |= selector_keys(&terms->clause.selector) != 0;
		if (terms->clause.severity == SEVERITY_OFF)
			continue;
		engine->states[i] = xalloc(terms->clause.rule->state_size);
		if (terms->clause.rule->keeps_terms)
			*(const struct terms **)engine->states[i] = terms;
	}
	return 0;
}

static int take(struct sink *sink, const struct record *record)
{
	struct engine *engine = container_of(sink, struct engine, sink);
	const struct end *end = RECORD_AS(end, record);
	int error = 0, next_error;

	/* A recording's own verdicts are replaced, not trusted. */
	if (record->type == &verdict_type)
		return 0;
	if (record->type == &header_type)
		error = begin(engine, (const struct header *)record);
	else if (record->type == &loss_type)
		note_loss(engine, (const struct loss *)record);
	if (error)
		return error;
	coverage_observe(&engine->coverage, record);
	observe(engine, record);
	if (end) {
		engine->command_failed = end->exit_status.value;
		error = give_verdicts(engine, end);
	}
	next_error = engine->next->take(engine->next, record);
	return error ? error : next_error;
}

static int flush(struct sink *sink)
{
	return sink_flush(container_of(sink, struct engine, sink)->next);
}

void engine_init(struct engine *engine, const struct rule *const *chosen,
		 const struct policy *policy, const char *probes, struct sink *next)
{
	*engine = (struct engine){
		.sink = { take, flush },
		.next = next,
		.chosen = chosen,
		.policy = policy,
		.probes = probes,
	};
}

enum exit_status engine_exit_status(const struct engine *engine)
{
	if (engine->results[RESULT_FAIL])
		return EXIT_RULE_FAILED;
	/* A workload that failed may not have done what was to be judged. */
	return engine->results[RESULT_UNKNOWN] || engine->command_failed ? EXIT_UNKNOWN : EXIT_FINE;
}

void engine_release(struct engine *engine)
{
	for (size_t i = 0; i < engine->count; i++) {
		const struct rule *rule = engine->terms[i].clause.rule;

		if (engine->states[i] && rule->release)
			rule->release(engine->states[i]);
		free(engine->states[i]);
	}
	free_terms(engine->terms, engine->count);
	free(engine->states);
	record_free(engine->header);
	record_free(engine->coverage.match);
	table_clear(&engine->losses, record_free_at);
}
