// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "host/arch.h"
#include "host/clocksource.h"
#include "record/types/clocksource.h"
#include "record/types/vdso.h"
#include "rules/clock/clocksource_advice.h"
#include "rules/rule.h"
#include "util/text.h"
#include "util/units.h"

enum {
	MAX_SLOW_TIME
};

struct clocksource_vdso_state {
	const struct rule_instance *instance;
	struct clocksources seen;
	struct num readable;
	bool ever_unsure, switched_to_slow;
	int64_t since_ns, slow_ns, changes;
	int64_t fallbacks, other_calls;
};

static bool is_slow(struct num readable)
{
	return readable.known && !readable.value;
}

static void move_to(struct clocksource_vdso_state *state, struct num readable, int64_t time_ns)
{
	if (is_slow(state->readable))
		state->slow_ns = add_clamped(state->slow_ns, time_ns - state->since_ns);
	state->readable = readable;
	state->since_ns = time_ns;
	state->ever_unsure |= !readable.known;
}

static void observe(void *context, const struct record *record)
{
	const struct clock_source_change *change = RECORD_AS(clock_source_change, record);
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	struct clocksource_vdso_state *state = context;
	const struct clock_source *now = clocksources_observe(&state->seen, record);

	if (now)
		move_to(state, now->vdso, record->time_ns);
	if (now && is_slow(now->vdso))
		record_keep(&state->seen.bad, &now->record);
	if (calls && instance_covers_process(state->instance, &calls->process)) {
		int64_t *sum = list_has("clocksource unstable_paravirt", " ", calls->reason)
				       ? &state->fallbacks
				       : &state->other_calls;

		*sum = add_clamped(*sum, calls->count.value);
	} else if (change) {
		state->changes++;
		state->switched_to_slow |= is_slow(change->vdso);
	}
}

static bool can_switch_back(const struct clock_source *bad)
{
	const char *from = bad->switched_from;

	return from && is_on_offer(bad, from) &&
	       (clocksource_is_counter(from) || clocksource_is_paravirtual(from));
}

static void advise(const struct clocksource_vdso_state *state, char **remedy)
{
	const struct clock_source *bad = state->seen.bad;

	if (bad->switcher.pid.known && !is_slow(state->readable))
		append(remedy, "The switch has been undone. Find out why %s switched it.",
		       process_name(&bad->switcher).text);
	else if (bad->switcher.pid.known && can_switch_back(bad))
		append(remedy,
		       "Find out why %s switched it, then switch back: echo %s > " CLOCKSOURCE_DIRECTORY
		       "/current_clocksource",
		       process_name(&bad->switcher).text, bad->switched_from);
	else
		advise_on_clocksource(bad, remedy);
}

static int64_t per_second(int64_t calls, int64_t span_ns)
{
	double rate = (double)calls * NSEC_PER_SEC / (double)span_ns + 0.5;

	return rate < 9e18 ? (int64_t)rate : INT64_MAX;
}

/* Intervals straddle a switch, but each call's reason says which side of it the call was on. */
static void compare_rates(const struct clocksource_vdso_state *state, struct evaluation *evaluation,
			  int64_t slow_ns, struct finding *finding)
{
	int64_t before, after;

	if (!state->switched_to_slow || !state->fallbacks || slow_ns <= 0 ||
	    evaluation_duration_ns(evaluation) <= 0)
		return;
	before = per_second(state->other_calls, evaluation_duration_ns(evaluation));
	after = add_clamped(before, per_second(state->fallbacks, slow_ns));
	append(&finding->reason, " Clock system calls went from %s a second to %s%s.",
	       show_count(before).text,
	       evaluation_lost(evaluation, "vdso.calls") ? "at least " : "",
	       show_count(after).text);
	add_evidence(finding, "per_second_before", NUM(before));
	add_evidence(finding, "per_second_after", NUM(after));
}

/* Returns whether the policy lets the slow stretch pass. */
static bool is_tolerated(const struct clocksource_vdso_state *state, struct evaluation *evaluation,
			 int64_t slow_ns, struct finding *finding)
{
	const struct rule_instance *instance = state->instance;
	int64_t limit_ns = instance_number(instance, MAX_SLOW_TIME).value;

	/* A host that is still slow at the end would pass any limit longer than the run. */
	if (limit_ns && slow_ns <= limit_ns && !is_slow(state->readable)) {
		append(&finding->reason, " That is within the limit of %s.",
		       show_duration(limit_ns).text);
		finding->result = RESULT_PASS;
		doubt_unseen_switches(finding, evaluation);
		return true;
	}
	if (!selector_keys(&instance->entry.selector) || state->fallbacks ||
	    evaluation_lost(evaluation, "vdso.calls") ||
	    !evaluation_signal(evaluation, "vdso.calls") ||
	    same_text(evaluation_signal(evaluation, "vdso.calls"), SIGNAL_MISSING))
		return false;
	append(&finding->reason, " But %s did not fall back to a system call.",
	       selector_name(&instance->entry.selector).text);
	finding->result = RESULT_SKIP;
	return true;
}

static void check_slow(struct clocksource_vdso_state *state, struct evaluation *evaluation)
{
	const char *slow = state->seen.bad->name;
	struct finding *finding = add_finding(evaluation, RESULT_FAIL, "%s", slow);
	int64_t slow_ns = add_clamped(
		state->slow_ns,
		is_slow(state->readable) ? evaluation_end_ns(evaluation) - state->since_ns : 0);

	append(&finding->reason,
	       "The vDSO cannot read %s, so every fine-grained clock read on this host is a system call.",
	       slow);
	explain_selection(state->seen.bad, finding);
	if (state->changes)
		append(&finding->reason,
		       " Reads were slow for %s of this %s run, which ended on %s.",
		       show_duration(slow_ns).text,
		       show_duration(evaluation_duration_ns(evaluation)).text, state->seen.current);
	compare_rates(state, evaluation, slow_ns, finding);
	add_evidence(finding, "slow_ns", NUM(slow_ns));
	add_evidence(finding, "changes", NUM(state->changes));
	if (is_tolerated(state, evaluation, slow_ns, finding))
		return;
	append(&finding->reason, " The cause is the host, not an application.");
	advise(state, &finding->remedy);
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clocksource_vdso_state *state = context;
	struct finding *finding;

	if (state->seen.bad) {
		check_slow(state, evaluation);
		return;
	}
	if (!state->seen.start || state->ever_unsure) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "%s",
				      state->seen.current ? state->seen.current : "host");
		append(&finding->reason,
		       "It could not be measured whether the vDSO reads this host's clocksource.");
		append(&finding->remedy, "Look for fallbacks with slowpath trace --probe vdso.");
		if (state->seen.current && clocksource_is_paravirtual(state->seen.current))
			append(&finding->remedy, " %s", paravirtual_advice(state->seen.current));
		return;
	}
	finding = add_finding(evaluation, RESULT_PASS, "%s", state->seen.current);
	append(&finding->reason, "The vDSO can read %s, so clock reads stay in user space.",
	       state->seen.current);
	add_evidence(finding, "changes", NUM(state->changes));
	if (clocksource_is_counter(state->seen.current) &&
	    paravirtual_on_offer(state->seen.start) && state->seen.start->invariant_tsc.known &&
	    !state->seen.start->invariant_tsc.value)
		append(&finding->reason,
		       " But the hypervisor does not promise an invariant TSC: if this guest can migrate or its host suspend, %s is the safe choice.",
		       paravirtual_on_offer(state->seen.start));
	doubt_unseen_switches(finding, evaluation);
}

static void release(void *context)
{
	clocksources_release(&((struct clocksource_vdso_state *)context)->seen);
}

const struct rule clocksource_vdso_rule = {
	.name = "clocksource-vdso",
	.help = "the clocksource is readable from user space",
	.signal = "clock.switches",
	.selectors = BY_PROCESS,
	.sees_all = true,
	.parameters = { { "max_slow_time",
			  PARAMETER_DURATION,
			  "time on a slow clocksource, if the run ends on a fast one",
			  { 0, true } } },
	INSTANCE_IN(struct clocksource_vdso_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};

/* doctor reads the clocksource from sysfs, so it needs no probe. */
const struct rule clocksource_state_rule = {
	.name = "clocksource-vdso",
	.help = "the clocksource is readable from user space",
	INSTANCE_IN(struct clocksource_vdso_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
