// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "record/types/clock.h"
#include "record/workload.h"
#include "rules/rule.h"
#include "util/hash_map.h"
#include "util/text.h"
#include "util/units.h"

/* Later actors are reported with the last of these. */
#define MAX_ACTORS 1024

enum {
	MAX_STEP,
	ALLOWED
};

struct stepper {
	struct clock_step *largest;
	int64_t steps;
};

struct clock_steps_state {
	const struct rule_instance *instance;
	/* Those at fault, by workload: a cron job has a new pid each time. */
	struct hash_map steppers;
	struct stepper *latest;
	int64_t small, largest_small_ns, leaps, unmeasured, anonymous;
};

static int64_t limit_ns(const struct clock_steps_state *state)
{
	return instance_number(state->instance, MAX_STEP).value;
}

static bool by_kernel(const struct clock_step *step)
{
	return list_has("kernel resume", " ", step->cause);
}

static bool actor_unseen(const struct clock_step *step)
{
	return !step->process.comm && !by_kernel(step);
}

static bool is_forbidden(const struct clock_steps_state *state, const struct clock_step *step)
{
	const char *allowed = instance_names(state->instance, ALLOWED);

	return allowed && !(actor_unseen(step) && *allowed) &&
	       !names_include_comm(allowed, by_kernel(step) ? "kernel" : step->process.comm);
}

/* The kernel's steps come from whichever worker thread was free. */
static struct text512 stepper_name(const struct clock_step *step)
{
	if (by_kernel(step))
		return format_text("%s", step->cause);
	return actor_unseen(step) ? format_text("an unknown actor") : workload_name(&step->process);
}

static void note_large(struct clock_steps_state *state, const struct clock_step *step)
{
	if (hash_map_size(&state->steppers) < MAX_ACTORS)
		state->latest = hash_map_get_named(&state->steppers, sizeof(struct stepper), NULL,
						   "%s", stepper_name(step).text);
	if (!state->latest->steps++ ||
	    magnitude(step->delta_ns.value) > magnitude(state->latest->largest->delta_ns.value))
		record_keep(&state->latest->largest, &step->record);
}

static void observe(void *context, const struct record *record)
{
	const struct clock_step *step = RECORD_AS(clock_step, record);
	struct clock_steps_state *state = context;

	if (!step)
		return;
	if (!instance_covers_process(state->instance, &step->process)) {
		/* It may have been one of those selected. */
		state->anonymous += actor_unseen(step) && !!strcmp(step->cause, "leap_second") &&
				    (!step->delta_ns.known ||
				     magnitude(step->delta_ns.value) > limit_ns(state));
	} else if (!strcmp(step->cause, "leap_second")) {
		state->leaps++;
	} else if (is_forbidden(state, step) || magnitude(step->delta_ns.value) > limit_ns(state)) {
		note_large(state, step);
	} else if (!step->delta_ns.known) {
		state->unmeasured++;
	} else {
		state->anonymous += instance_names(state->instance, ALLOWED) && actor_unseen(step);
		state->small++;
		if (magnitude(step->delta_ns.value) > state->largest_small_ns)
			state->largest_small_ns = magnitude(step->delta_ns.value);
	}
}

static const char *remedy_for(const struct clock_step *step)
{
	if (!strcmp(step->cause, "resume"))
		return "Keep this host from suspending, or time its work with CLOCK_BOOTTIME.";
	if (!strcmp(step->cause, "kernel"))
		return "Turn off the hypervisor's or RTC driver's own time setting, and let one NTP or PTP daemon slew the clock.";
	if (!step->process.pid.known)
		return "Look in the time daemon's and the hypervisor's logs, and let one NTP or PTP daemon slew the clock.";
	return "Let one NTP or PTP daemon slew the clock, stepping only at boot (for chrony: makestep 1 3), and take CAP_SYS_TIME from everything else.";
}

static void check_stepper(const struct clock_steps_state *state, const struct stepper *stepper,
			  struct evaluation *evaluation)
{
	const struct clock_step *step = stepper->largest;
	struct finding *finding = add_finding(
		evaluation, RESULT_FAIL, "%s",
		step->process.pid.known ? process_name(&step->process).text : "CLOCK_REALTIME");

	key_finding(finding, "%s", stepper_name(step).text);
	append(&finding->reason, "The clock was stepped %s%s%s",
	       step->delta_ns.known ? show_offset(step->delta_ns.value).text : "",
	       step->delta_ns.known ? " " : "", step_cause(step).text);
	if (is_forbidden(state, step))
		append(&finding->reason, ", which the policy allows only for: %s.",
		       show_names(instance_names(state->instance, ALLOWED)).text);
	else
		append(&finding->reason, ", against a limit of %s.",
		       show_duration(limit_ns(state)).text);
	if (stepper->steps > 1)
		append(&finding->reason, " That is the largest of %s such steps.",
		       show_count(stepper->steps).text);
	append(&finding->remedy, "%s", remedy_for(step));
	finding->weight = magnitude(step->delta_ns.value);
	add_evidence(finding, "delta_ns", step->delta_ns);
	add_evidence(finding, "steps", NUM(stepper->steps));
	add_evidence(finding, "pid", step->process.pid);
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clock_steps_state *state = context;
	int64_t lost = state->unmeasured;
	struct finding *finding;

	hash_map_for_each(struct stepper, stepper, &state->steppers)
		check_stepper(state, stepper, evaluation);
	if (hash_map_size(&state->steppers))
		return;
	finding = add_finding(evaluation, RESULT_PASS, "%s",
			      instance_subject(state->instance, "CLOCK_REALTIME").text);
	if (state->small)
		append(&finding->reason, "The largest of %s was %s, within the limit of %s.",
		       show_counted(state->small, "step").text,
		       show_duration(state->largest_small_ns).text,
		       show_duration(limit_ns(state)).text);
	else
		append(&finding->reason, "No step was seen%s.",
		       state->leaps ? ", apart from a leap second" : "");
	add_evidence(finding, "steps", NUM(state->small));
	/*
	 * The probe notices any setting of the clock without its hooks, so a loss can hide steps
	 * only among others.
	 */
	if (state->small || state->leaps)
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
	hash_map_clear(&((struct clock_steps_state *)context)->steppers, record_free_at);
}

const struct rule clock_steps_rule = {
	.name = "clock-steps",
	.help = "the clock is not stepped by over 100 ms, leap seconds aside",
	.signal = "clock.setting",
	.selectors = BY_PROCESS,
	.parameters = {
		{ "max_step", PARAMETER_DURATION, "the largest step, either way", { 100 * NSEC_PER_MSEC, true } },
		{ "allowed", PARAMETER_NAMES, "the only processes that may step the clock; kernel means drivers and resume" },
	},
	.sees_all = true,
	INSTANCE_IN(struct clock_steps_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
