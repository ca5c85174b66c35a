// SPDX-License-Identifier: GPL-2.0-only
#include "rules/whole_run.h"

#include <string.h>

#include "record/scope.h"
#include "rules/evaluation.h"
#include "util/text.h"
#include "util/units.h"

static const struct rule run_rule = { .name = "run" };
static const struct rule_instance run_instance = { .entry.rule = &run_rule };

void coverage_observe(struct coverage *coverage, const struct record *record)
{
	if (record->type->scope == SCOPE_PROCESS)
		coverage->process_seen = true;
	else if (record->type->scope == SCOPE_INTERFACE && !coverage->interface_seen)
		coverage->interface_seen = record_text(record, "interface");
	else if (record->type == &filter_match_type)
		record_keep(&coverage->match, record);
}

/* A rule of the run itself, which has no signal, rests on everything. */
static bool rests_on(const struct rule *rule, enum record_scope scope)
{
	for (const struct record_type *const *type = record_types; rule->signal && *type; type++)
		if ((*type)->scope == scope &&
		    same_text((*type)->probe, probe_of_signal(rule->signal).text))
			return true;
	return rule == &run_rule;
}

struct text512 filter_of_rule(const struct header *header, const struct rule *rule)
{
	return scope_as_options(header->scope, rests_on(rule, SCOPE_PROCESS),
				rests_on(rule, SCOPE_INTERFACE));
}

static struct finding *add_run_finding(struct evaluation *evaluation, const char *subject)
{
	evaluation->instance = &run_instance;
	return add_finding(evaluation, RESULT_UNKNOWN, "%s", subject);
}

static bool decides(const struct finding *finding)
{
	return finding->severity == SEVERITY_FAIL;
}

/* A process in /proc at the start counts only if nothing lists processes since, for it may end. */
static bool processes_matched(const struct evaluation *evaluation)
{
	const struct coverage *coverage = &evaluation->engine->coverage;

	if (coverage->process_seen)
		return true;
	return evaluation_missed(evaluation, "vdso.processes") && coverage->match &&
	       coverage->match->matched.value;
}

static void explain_no_match(struct finding *finding, const struct evaluation *evaluation,
			     enum record_scope scope, const char *filter)
{
	const struct filter_match *match = evaluation->engine->coverage.match;

	finding->result = RESULT_UNKNOWN;
	replace_text(&finding->reason, NULL);
	append(&finding->reason,
	       "No %s that slowpath saw matched %s, so there was nothing to judge.",
	       scope == SCOPE_PROCESS ? "process" : "receive queue", filter);
	if (scope == SCOPE_INTERFACE) {
		replace_text(&finding->remedy, "Run slowpath tune to list the queues.");
	} else if (match && match->nearest) {
		append(&finding->reason, " The nearest match is %s.", match->nearest);
		replace_text(&finding->remedy,
			     "Correct the filter, or check while that process is running.");
		add_evidence_text(finding, "nearest", match->nearest);
	} else {
		replace_text(
			&finding->remedy,
			"Check while that process is running, or correct the filter: /proc/PID/comm and /proc/PID/cgroup have the names to use.");
	}
}

static void doubt_unmatched(struct evaluation *evaluation, enum record_scope scope)
{
	struct text512 filter = scope_as_options(evaluation->engine->header->scope,
						 scope == SCOPE_PROCESS, scope == SCOPE_INTERFACE);
	bool told = false;

	if (!*filter.text)
		return;
	hash_map_for_each(struct finding, finding, &evaluation->findings) {
		if (finding->result != RESULT_PASS || !rests_on(finding->rule, scope))
			continue;
		explain_no_match(finding, evaluation, scope, filter.text);
		told |= decides(finding);
	}
	if (!told)
		explain_no_match(add_run_finding(evaluation, "filter"), evaluation, scope,
				 filter.text);
}

static void doubt_if_without_descendants(struct evaluation *evaluation)
{
	if (!evaluation->engine->header->without_descendants.value)
		return;
	hash_map_for_each(struct finding, finding, &evaluation->findings) {
		if (finding->result != RESULT_PASS || !rests_on(finding->rule, SCOPE_PROCESS))
			continue;
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But slowpath 0.1.0 made this recording, and its --pid left out the processes' descendants.");
		replace_text(&finding->remedy, "Record again with this version.");
	}
}

static void doubt_if_stopped_early(struct evaluation *evaluation)
{
	const struct header *header = evaluation->engine->header;
	struct finding *early;

	if (!was_stopped_early(header, evaluation->end))
		return;
	hash_map_for_each(struct finding, finding, &evaluation->findings) {
		if (finding->result != RESULT_PASS || finding->settled)
			continue;
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But the run was stopped early.");
	}
	early = add_run_finding(evaluation, "stopped early");
	append(&early->reason, "A signal stopped the run after %s, before %s.",
	       show_elapsed(evaluation_duration_ns(evaluation)).text,
	       header->command
		       ? "its command had ended"
		       : format_text("its %s were up", show_elapsed(header->duration_ns.value).text)
				 .text);
	append(&early->remedy,
	       "Let it finish; if a job's time limit stopped it, raise that limit%s.",
	       header->command ? "" : " or shorten --duration");
}

static void doubt_if_cut_short(struct finding *finding, const struct end *end)
{
	/* Records that were repeated or changed can also push a count over its limit. */
	if (finding->settled || finding->result == RESULT_UNKNOWN ||
	    (finding->result == RESULT_FAIL && !end->extra_records.value && !end->altered.value))
		return;
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason, " But the recording is %s, and %s could change that.",
	       end_flaw(end).text, end_is_damaged(end) ? "the difference" : "the rest");
	replace_text(&finding->remedy, end_flaw_remedy(end));
}

static void doubt_if_nothing_checked(struct evaluation *evaluation)
{
	const struct engine *engine = evaluation->engine;
	const char *kind = header_kind(engine->header);
	struct finding *nothing;

	hash_map_for_each(struct finding, finding, &evaluation->findings)
		if (finding->result == RESULT_FAIL || finding->result == RESULT_PASS ||
		    (finding->result == RESULT_UNKNOWN && decides(finding)))
			return;
	nothing = add_run_finding(evaluation, "nothing judged");
	if (!engine->chosen && !*rules_for(engine->header)) {
		append(&nothing->reason, "The recording is from %s, which no rule can judge.",
		       kind);
		append(&nothing->remedy,
		       "slowpath report shows it. To judge a host, record it with slowpath trace -o FILE.");
	} else if (hash_map_size(&evaluation->findings) == 1) {
		append(&nothing->reason, "The policy turns every rule off.");
		append(&nothing->remedy, "Name a rule in it, or remove \"defaults: off\".");
	} else {
		append(&nothing->reason, "No rule had anything to judge.");
		append(&nothing->remedy,
		       "Check while the host does the work that is to be judged, with the probes that see it.");
	}
}

void check_whole_run(struct evaluation *evaluation)
{
	if (!processes_matched(evaluation))
		doubt_unmatched(evaluation, SCOPE_PROCESS);
	if (!evaluation->engine->coverage.interface_seen)
		doubt_unmatched(evaluation, SCOPE_INTERFACE);
	doubt_if_without_descendants(evaluation);
	doubt_if_stopped_early(evaluation);
	hash_map_for_each(struct finding, finding, &evaluation->findings)
		if (end_is_cut_short(evaluation->end))
			doubt_if_cut_short(finding, evaluation->end);
	doubt_if_nothing_checked(evaluation);
}
