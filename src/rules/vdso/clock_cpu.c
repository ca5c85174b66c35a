// SPDX-License-Identifier: GPL-2.0-only
#include "rules/vdso/clock_call_findings.h"
#include "util/text.h"
#include "util/units.h"

enum {
	MAX_CPU
};

/* A workload's by_reason has only these two. */
enum {
	AVOIDABLE,
	NEVER_SERVED
};

struct clock_cpu_state {
	const struct rule_instance *instance;
	struct clock_calls all;
};

static void observe(void *context, const struct record *record)
{
	static const char *const signals[] = { "vdso",	      "vdso.calls",	   "vdso.vsyscall",
					       "vdso.ptrace", SIGNAL_NEVER_SERVED, NULL };
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	struct clock_cpu_state *state = context;
	struct workload *workload;

	state->all.limits_cost = true;
	state->all.limit =
		instance_number(state->instance, MAX_CPU).value * (NSEC_PER_SEC / SHARE_WHOLE);
	clock_calls_observe(&state->all, record, signals);
	if (record->type == &vdso_callers_type)
		clock_calls_add_caller(&state->all, (const struct vdso_callers *)record);
	if (calls && (workload = clock_calls_add(&state->all, calls))) {
		int64_t *count =
			&workload->by_reason[could_be_served(calls->reason) ? AVOIDABLE
									    : NEVER_SERVED];

		*count = add_clamped(*count, calls->count.value);
	}
}

static void fail_costly(const struct clock_calls *all, const struct workload *workload,
			struct evaluation *evaluation)
{
	struct finding *finding = fail_workload(evaluation, workload);
	const int64_t *by_reason = workload->by_reason;

	append(&finding->reason,
	       "%s spent %s on clock system calls %s, against a limit of %s. That was %s calls a second.",
	       who_called(workload).text,
	       show_cpu(peak_per_second(evaluation, workload->cost_ns.most)).text,
	       peak_period(evaluation).text,
	       show_fraction(instance_number(evaluation_instance(evaluation), MAX_CPU).value).text,
	       show_count(peak_per_second(evaluation, workload->calls.most)).text);
	tell_when(finding, all, workload, evaluation);
	tell_top_caller(finding, workload);
	tell_busiest(finding, workload);
	if (by_reason[NEVER_SERVED] >= by_reason[AVOIDABLE])
		append(&finding->remedy,
		       "The vDSO never serves this clock, so no host setting helps. Read it less often, for example for a sample of requests, or use CLOCK_MONOTONIC where elapsed time will do.");
	else
		append(&finding->remedy,
		       "The vDSO could have served most of these calls; slowpath trace --probe vdso gives the reason that it did not.");
	if (!workload->top_caller)
		append(&finding->remedy, " Run with --stacks to name the caller.");
	finding->weight = workload->cost_ns.most;
}

static bool already_failed(const struct evaluation *evaluation, const struct workload *workload)
{
	return evaluation_has_failed(evaluation, &vdso_fallbacks_rule, workload->identity);
}

/* Returns whether the pass is now in doubt. */
static bool doubt_workload(struct finding *finding, const struct clock_calls *all,
			   const struct workload *workload, const struct evaluation *evaluation)
{
	int64_t known_ns = workload->cost_ns.most_possible, lost = all->lost.most_possible;
	int64_t all_ns = highest_possible_cost(workload);

	if (!peak_exceeds(evaluation, add_clamped(all_ns, most_they_cost(lost)), all->limit) ||
	    already_failed(evaluation, workload))
		return false;
	if (peak_exceeds(evaluation, known_ns, all->limit)) {
		doubt_bunching(finding, name_of_workload(workload).text);
	} else if (peak_exceeds(evaluation, all_ns, all->limit)) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But %s made %s calls whose cost was not measured.",
		       name_of_workload(workload).text,
		       show_count(workload->total.uncosted_calls).text);
		append(&finding->remedy,
		       "Compare their number with the workload's CPU time, or profile it with perf.");
	} else {
		doubt_finding(finding, lost);
	}
	return true;
}

static void pass_unless_in_doubt(const struct clock_calls *all, struct evaluation *evaluation,
				 bool some_left_out)
{
	struct finding *finding = pass_processes(evaluation);
	const struct workload *costliest = NULL;

	hash_map_for_each(struct workload, workload, &all->workloads)
		if (!costliest && !workload->over && workload->cost_ns.most)
			costliest = workload;
	append(&finding->reason, "%s workload spent over %s of a CPU on clock system calls",
	       some_left_out ? "Apart from those that fail vdso-fallbacks, no" : "No",
	       show_fraction(instance_number(evaluation_instance(evaluation), MAX_CPU).value).text);
	if (costliest)
		append(&finding->reason, "; %s spent the most, %s %s",
		       name_of_workload(costliest).text,
		       show_duration(costliest->cost_ns.most).text, peak_period(evaluation).text);
	append(&finding->reason, ".");
	if (costliest)
		tell_top_caller(finding, costliest);
	hash_map_for_each(struct workload, workload, &all->workloads)
		if (doubt_workload(finding, all, workload, evaluation))
			return;
	if (peak_exceeds(evaluation, most_they_cost(all->lost.most_possible), all->limit))
		doubt_finding(finding, all->lost.most_possible);
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clock_calls *all = &((struct clock_cpu_state *)context)->all;
	int64_t failed = 0, further = 0, left_out = 0;

	clock_calls_finish(all, evaluation);
	hash_map_for_each(struct workload, workload, &all->workloads) {
		if (!workload->over)
			continue;
		if (already_failed(evaluation, workload))
			left_out++;
		else if (failed++ && evaluation_is_full(evaluation))
			further++;
		else
			fail_costly(all, workload, evaluation);
	}
	if (further)
		add_further_workloads(evaluation, further);
	if (!failed)
		pass_unless_in_doubt(all, evaluation, left_out);
}

static void release(void *context)
{
	clock_calls_release(&((struct clock_cpu_state *)context)->all);
}

const struct rule clock_cpu_rule = {
	.name = "clock-cpu",
	.help = "no workload spends over 5% of a CPU on clock system calls of any kind (a warning)",
	.signal = "vdso.calls",
	.further_signals = "vdso.ptrace",
	.only_warns = true,
	.selectors = BY_PROCESS,
	.parameters = { { "max_cpu",
			  PARAMETER_SHARE,
			  "of one CPU, for each workload, over its worst 10 seconds",
			  { SHARE_WHOLE / 20, true } } },
	INSTANCE_IN(struct clock_cpu_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
