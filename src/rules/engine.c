// SPDX-License-Identifier: GPL-2.0-only
#include "rules/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rules/evaluation.h"
#include "util/text.h"
#include "util/units.h"

/* Returns whether the rule itself was evaluated. */
static bool evaluate_rule(struct evaluation *evaluation, const struct rule *rule, void *state)
{
	const char *mechanism = rule->signal ? evaluation_signal(evaluation, rule->signal) : "";
	const char *chosen = evaluation->engine->probes;
	struct text512 probe = probe_of_signal(rule->signal ? rule->signal : "");
	bool asked_for = chosen && list_has(chosen, ",", probe.text);
	struct finding *finding;

	if (rule->signal && ((chosen && !asked_for) || (!mechanism && !asked_for))) {
		finding = add_finding(evaluation, RESULT_SKIP, "host");
		finding->settled = true;
		append(&finding->reason, "The probe that it needs was not selected.");
	} else if (!mechanism) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "host");
		append(&finding->reason, "The recording was made without the %s probe.",
		       probe.text);
		append(&finding->remedy, "Record again with --probe %s.", chosen);
	} else if (!strcmp(mechanism, SIGNAL_MISSING)) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "host");
		append(&finding->reason, "No hook for %s could be attached.", rule->signal);
		append(&finding->remedy, "The first lines of slowpath trace --probe %s say why.",
		       probe.text);
	} else {
		rule->evaluate(state, evaluation);
		return true;
	}
	return false;
}

/* Some causes of loss have a cure of their own. */
static void explain_loss(struct finding *finding, const struct evaluation *evaluation)
{
	const char *signal = finding->rule->signal;

	hash_map_for_each(struct loss *, loss, &evaluation->engine->losses) {
		const struct loss_cause *cause = loss_cause_named((*loss)->cause);

		if (!signal || !cause || !cause->remedy ||
		    !(evaluation_lost_to(evaluation, signal, cause->name) ||
		      list_has(finding->rule->further_signals, ",", (*loss)->signals)))
			continue;
		append(&finding->reason, " That is because %s.", cause->why);
		replace_text(&finding->remedy, cause->remedy);
		return;
	}
}

/* An entry that a user wrote gives no all-clear without having had something to judge. */
static void evaluate_instance(struct evaluation *evaluation, void *state, struct finding **latest)
{
	const struct rule_instance *instance = evaluation->instance;
	const struct policy_entry *entry = &instance->entry;
	bool evaluated = evaluate_rule(evaluation, entry->rule, state);
	struct finding *first = hash_map_next(&evaluation->findings, *latest);
	enum result worst = RESULT_SKIP;

	for (struct finding *finding = first; finding;
	     finding = hash_map_next(&evaluation->findings, finding)) {
		if (finding->doubted)
			explain_loss(finding, evaluation);
		if (evaluated && instance->unplaced && finding->result >= RESULT_PASS)
			doubt_unplaced(finding, instance->unplaced);
		worst = finding->result < worst ? finding->result : worst;
		*latest = finding;
	}
	if (!first || worst < RESULT_PASS || !entry_was_asked_for(entry))
		return;
	if (evaluated && selector_keys(&entry->selector) & BY_PROCESS && !instance->process_seen) {
		first->result = RESULT_UNKNOWN;
		replace_text(&first->subject, selector_name(&entry->selector).text);
		replace_text(&first->key, NULL);
		explain_no_process(first, evaluation);
	} else if (worst == RESULT_SKIP) {
		first->result = RESULT_UNKNOWN;
		append(&first->reason, " So the policy's entry had nothing to judge.");
		if (!first->remedy && !evaluated)
			append(&first->remedy, "Run again with the %s probe.",
			       probe_of_signal(entry->rule->signal).text);
		else if (!first->remedy)
			append(&first->remedy,
			       "Check while the host does its usual work, or narrow or remove the entry.");
	}
}

/* A policy's entry is known by its scope, which outlasts an edit that moves its line. */
static struct text512 make_key(const struct finding *finding, struct hash_map *taken)
{
	const struct policy_entry *entry = &finding->instance->entry;
	const char *subject = finding->key ? finding->key : finding->subject;
	struct text512 scope = selector_name(&entry->selector);
	struct text512 key = format_text("%s: %.300s", finding->rule->name, subject);
	int *uses;

	if (!strstr(subject, scope.text))
		key = format_text("%s [%.140s]", key.text, scope.text);
	uses = hash_map_get(taken, key.text, strlen(key.text), sizeof(*uses), NULL);
	return ++*uses == 1 ? key : format_text("%s (%d)", key.text, *uses);
}

/* Before sorting, so that twin entries keep their keys whichever of them fails. */
static void make_keys(struct evaluation *evaluation)
{
	struct hash_map taken = { 0 };

	hash_map_for_each(struct finding, finding, &evaluation->findings)
		replace_text(&finding->key, make_key(finding, &taken).text);
	hash_map_clear(&taken, NULL);
}

static int give_verdicts(struct engine *engine, const struct end *end)
{
	struct evaluation evaluation = { .engine = engine, .end = end };
	struct finding *latest = NULL;
	int error = 0;

	for (size_t i = 0; i < engine->count; i++) {
		evaluation.instance = &engine->instances[i];
		if (engine->states[i])
			evaluate_instance(&evaluation, engine->states[i], &latest);
	}
	check_whole_run(&evaluation);
	make_keys(&evaluation);
	sort_findings(&evaluation);
	hash_map_for_each(struct finding, finding, &evaluation.findings) {
		const struct policy_entry *entry = &finding->instance->entry;
		struct text512 filter = filter_of_rule(engine->header, finding->rule);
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
			.severity = finding->severity == SEVERITY_WARN ? "warning" : NULL,
			.policy_line = NUM_IF(entry->line, entry->line),
		};
		int refused = engine->next->take(engine->next, &verdict.record);

		engine->results[finding->result] += !verdict.severity;
		error = error ? error : refused;
	}
	free_findings(&evaluation);
	return error;
}

static void note_loss(struct engine *engine, const struct loss *loss)
{
	struct loss **total = hash_map_get_named(&engine->losses, sizeof(void *), NULL, "%s %s",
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
		instance_observe(&engine->instances[i], record, process);
	for (size_t i = 0; i < engine->count; i++) {
		const struct rule_instance *instance = &engine->instances[i];
		const struct rule *rule = instance->entry.rule;

		if (engine->states[i] && (!engine->scoped || rule->sees_all ||
					  instance_admits(instance, process, queue)))
			rule->observe(engine->states[i], record);
	}
}

static int begin(struct engine *engine, const struct header *header)
{
	const struct rule *const *chosen = engine->chosen ? engine->chosen : rules_for(header);

	if (engine->policy && !engine->chosen && chosen == doctor_rules)
		return fail(
			EINVAL,
			"the recording is from doctor, which a policy cannot judge; drop --policy");
	engine->header = record_copy(&header->record);
	engine->instances = make_instances(chosen, engine->policy, &engine->count);
	engine->states = xalloc((engine->count + 1) * sizeof(*engine->states));
	for (size_t i = 0; i < engine->count; i++) {
		const struct rule_instance *instance = &engine->instances[i];

		engine->scoped |= selector_keys(&instance->entry.selector) != 0;
		if (instance->entry.severity == SEVERITY_OFF)
			continue;
		engine->states[i] = xalloc(instance->entry.rule->state_size);
		if (instance->entry.rule->keeps_instance)
			*(const struct rule_instance **)engine->states[i] = instance;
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
		const struct rule *rule = engine->instances[i].entry.rule;

		if (engine->states[i] && rule->release)
			rule->release(engine->states[i]);
		free(engine->states[i]);
	}
	free_instances(engine->instances, engine->count);
	free(engine->states);
	record_free(engine->header);
	record_free(engine->coverage.match);
	hash_map_clear(&engine->losses, record_free_at);
}
