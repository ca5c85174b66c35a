// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "record/types/sync.h"
#include "rules/clock/step_findings.h"
#include "util/text.h"
#include "util/units.h"

/* A host boots up to a second out, since its RTC counts whole seconds. */
#define START_UP_STEP_NS NSEC_PER_SEC
#define START_UP_NS (60 * NSEC_PER_SEC)

enum {
	MAX_STEP,
	ALLOWED
};

struct clock_steps_state {
	const struct rule_instance *instance;
	struct steppers steppers;
	struct clock_step *start_up; /* the one step that a daemon may take as it starts */
	bool start_up_counted;
	int64_t small, largest_small_ns, leaps, unmeasured, anonymous;
	int64_t set_ppb;
};

static int64_t limit_ns(const struct clock_steps_state *state)
{
	return instance_number(state->instance, MAX_STEP).value;
}

static bool is_forbidden(const struct clock_steps_state *state, const struct clock_step *step)
{
	const char *allowed = instance_names(state->instance, ALLOWED);

	return allowed && !(stepper_is_unseen(step) && *allowed) &&
	       !names_include_comm(allowed,
				   stepped_by_kernel(step) ? "kernel" : step->process.comm);
}

static bool is_start_up(const struct clock_steps_state *state, const struct clock_step *step)
{
	return !state->instance->entry.line && !state->start_up &&
	       is_time_daemon(step->process.comm) &&
	       magnitude(step->delta_ns.value) <= START_UP_STEP_NS &&
	       step->process.started_ns.known &&
	       subtract_clamped(step->record.time_ns, step->process.started_ns.value) < START_UP_NS;
}

/* Only a second step shows that the first was not the last. */
static void add_step(struct clock_steps_state *state, const struct clock_step *step, bool large)
{
	if (state->start_up && !state->start_up_counted && large &&
	    is_time_daemon(step->process.comm)) {
		steppers_add(&state->steppers, state->start_up, true, limit_ns(state));
		state->start_up_counted = true;
	}
	steppers_add(&state->steppers, step, large, limit_ns(state));
}

static void note_step(struct clock_steps_state *state, const struct clock_step *step)
{
	bool large = magnitude(step->delta_ns.value) > limit_ns(state);

	if (is_forbidden(state, step)) {
		add_step(state, step, true);
	} else if (!step->delta_ns.known) {
		state->unmeasured++;
	} else if (steppers_undo(&state->steppers, step, limit_ns(state))) {
		return;
	} else if (large && is_start_up(state, step)) {
		record_keep(&state->start_up, &step->record);
	} else {
		add_step(state, step, large);
		state->anonymous +=
			instance_names(state->instance, ALLOWED) && stepper_is_unseen(step);
		state->small++;
		state->largest_small_ns =
			MAX(state->largest_small_ns, magnitude(step->delta_ns.value));
	}
}

static void observe(void *context, const struct record *record)
{
	const struct clock_step *step = RECORD_AS(clock_step, record);
	struct clock_steps_state *state = context;

	if (record->type == &clock_rate_type)
		state->set_ppb = ((const struct clock_rate *)record)->set_ppb.value;
	if (!step)
		return;
	if (!instance_covers_process(state->instance, &step->process)) {
		/* It may have been one of those selected. */
		state->anonymous += stepper_is_unseen(step) &&
				    !!strcmp(step->cause, "leap_second") &&
				    (!step->delta_ns.known ||
				     magnitude(step->delta_ns.value) > limit_ns(state));
	} else if (!strcmp(step->cause, "leap_second")) {
		state->leaps++;
	} else {
		note_step(state, step);
	}
}

static bool add_failures(const struct clock_steps_state *state, struct evaluation *evaluation)
{
	bool failed = false;

	hash_map_for_each(struct stepper, stepper, &state->steppers.by_name) {
		struct step_terms terms = { .limit_ns = limit_ns(state),
					    .set_ppb = state->set_ppb };

		if (!stepper_fails(stepper))
			continue;
		if (is_forbidden(state, stepper->largest))
			terms.allowed = instance_names(state->instance, ALLOWED);
		add_stepper_finding(evaluation, stepper, &terms);
		failed = true;
	}
	if (!failed && state->steppers.sum.over_limit)
		add_sum_finding(evaluation, &state->steppers, limit_ns(state));
	return failed || state->steppers.sum.over_limit;
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clock_steps_state *state = context;
	int64_t lost = state->unmeasured;
	struct finding *finding;

	if (add_failures(state, evaluation))
		return;
	finding = add_finding(evaluation, RESULT_PASS, "%s",
			      instance_subject(state->instance, "CLOCK_REALTIME").text);
	if (state->small)
		append(&finding->reason, "The largest of %s was %s, within the limit of %s.",
		       show_counted(state->small, "step").text,
		       show_duration(state->largest_small_ns).text,
		       show_duration(limit_ns(state)).text);
	else if (!state->start_up)
		append(&finding->reason, "No step was seen%s.",
		       state->leaps ? ", apart from a leap second" : "");
	if (state->start_up)
		append(&finding->reason,
		       "%s%s corrected the clock by %s as it started, which it may do by up to %s.",
		       state->small ? " " : "", process_name(&state->start_up->process).text,
		       show_offset(state->start_up->delta_ns.value).text,
		       show_duration(START_UP_STEP_NS).text);
	add_evidence(finding, "steps", NUM(state->small + !!state->start_up));
	/*
	 * The probe notices any setting of the clock without its hooks, so a loss can hide steps
	 * only among others.
	 */
	if (state->small || state->leaps || state->start_up)
		lost = add_clamped(lost, evaluation_lost(evaluation, "clock.setting"));
	if (lost) {
		doubt_finding(finding, lost);
	} else if (state->small &&
		   same_text(evaluation_signal(evaluation, "clock.setting"), "polling")) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But the clock could only be polled, so two large steps that nearly cancel out would look like one small step.");
		append(&finding->remedy,
		       "The first lines of slowpath trace --probe clock say why.");
	} else if (state->anonymous) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But slowpath could not see who made %s.",
		       show_counted(state->anonymous, "step").text);
		append(&finding->remedy,
		       "The first lines of slowpath trace --probe clock say why.");
	}
}

static void release(void *context)
{
	struct clock_steps_state *state = context;

	steppers_release(&state->steppers);
	record_free(state->start_up);
}

const struct rule clock_steps_rule = {
	.name = "clock-steps",
	.help = "the clock is not stepped by over 100 ms, at once or bit by bit, leap seconds aside",
	.signal = "clock.setting",
	.selectors = BY_PROCESS,
	.parameters = {
		{ "max_step", PARAMETER_DURATION, "the largest step either way, or sum of small ones", { 100 * NSEC_PER_MSEC, true } },
		{ "allowed", PARAMETER_NAMES, "the only processes that may step the clock; kernel means drivers and resume" },
	},
	.sees_all = true,
	INSTANCE_IN(struct clock_steps_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
