// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every duration measured on a host is wrong by the clock's rate. A daemon that corrects a small
 * offset passes the limit for some seconds too, so what tells the two apart is how far the clock
 * moves: what it has moved, and what is left.
 */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "record/state.h"
#include "record/workload.h"
#include "rules/clock/rate_findings.h"
#include "util/text.h"
#include "util/units.h"

/* Later setters are left out. */
#define MAX_SETTERS 64
/* linuxptp's servo, as it comes, halves its rate within this if it is under 350 ms out. */
#define SERVO_HOLD_NS (4 * NSEC_PER_SEC)

enum {
	MAX_PPM,
	MAX_SLEW
};

struct clock_rate_state {
	const struct rule_instance *instance;
	struct clock_rate *latest;
	struct excursion open;	     /* has a record while the rate is over the limit */
	struct hash_map failures;    /* the worst excursion of each setter */
	struct excursion correction; /* the largest that was excused */
	struct clock_rate *slew;     /* the one with the most left to slew, if that is too much */
	struct drift drift;
	struct clock_step *daemon_step;
	struct host_ntp *ntp;
	struct host_state daemons;
	int64_t judged_until_ns, fastest_ppb;
	bool measured, conclusive;
};

static int64_t limit_ppb(const struct clock_rate_state *state)
{
	return MIN(instance_number(state->instance, MAX_PPM).value, NSEC_PER_SEC) * 1000;
}

static int64_t max_slew_ns(const struct clock_rate_state *state)
{
	return instance_number(state->instance, MAX_SLEW).value;
}

static struct text512 setter_name(const struct clock_rate *rate)
{
	return rate->process.comm ? workload_name(&rate->process) : format_text("an unknown actor");
}

/* Whether a daemon that hides its offset may yet turn out to be correcting a small one. */
static bool may_settle(const struct clock_rate_state *state, const struct excursion *excursion)
{
	const struct clock_rate *last = excursion->last;

	return hides_its_offset(last->process.comm) &&
	       daemon_of(&state->daemons.records, &last->process) &&
	       (excursion->length_ns < SERVO_HOLD_NS ||
		magnitude(last->set_ppb.value) < magnitude(excursion->worst_ppb) / 2);
}

/* Below the default limit, a correction cannot be told from the frequency that a daemon needs. */
static bool is_excused(const struct clock_rate_state *state, const struct excursion *excursion)
{
	const struct clock_rate *last = excursion->last;
	/* Without the measurements, nothing tells what is left. */
	bool bounded = !excursion->ongoing || last->remaining_ns.known || !state->measured;

	return limit_ppb(state) >= USUAL_RATE_PPB && is_time_daemon(last->process.comm) &&
	       (bounded || may_settle(state, excursion)) &&
	       add_clamped(excursion->moved_ns,
			   excursion->ongoing ? last->remaining_ns.value : 0) <= max_slew_ns(state);
}

static void keep_worse(struct excursion *kept, struct excursion *excursion)
{
	if (!kept->last || excursion->ongoing || excursion->moved_ns > kept->moved_ns) {
		record_free(kept->last);
		*kept = *excursion;
	} else {
		record_free(excursion->last);
	}
	*excursion = (struct excursion){ 0 };
}

static void close_excursion(struct clock_rate_state *state)
{
	struct excursion *open = &state->open;

	if (!open->last)
		return;
	if (is_excused(state, open)) {
		keep_worse(&state->correction, open);
	} else if (hash_map_size(&state->failures) < MAX_SETTERS) {
		keep_worse(hash_map_get_named(&state->failures, sizeof(*open), NULL, "%s",
					      setter_name(open->last).text),
			   open);
	} else {
		record_free(open->last);
		*open = (struct excursion){ 0 };
	}
}

static void extend_excursion(struct clock_rate_state *state, int64_t until_ns,
			     int64_t least_moved_ns)
{
	int64_t span_ns = MAX(0, subtract_clamped(until_ns, state->judged_until_ns));
	struct excursion *open = &state->open;

	if (open->last) {
		double moved_ns = fabs((double)open->last->rate_ppb.value) * (double)span_ns / 1e9;

		open->length_ns = add_clamped(open->length_ns, span_ns);
		open->moved_ns = add_clamped(open->moved_ns, MAX(span_ns ? least_moved_ns : 0,
								 (int64_t)fmin(moved_ns, 9e18)));
	}
	state->judged_until_ns = MAX(state->judged_until_ns, until_ns);
}

static void note_rate(struct clock_rate_state *state, const struct clock_rate *rate)
{
	struct excursion *open = &state->open;
	int64_t worst_ppb = worst_rate_ppb(rate);

	/* The record before holds until this one's span begins. */
	extend_excursion(state, subtract_clamped(rate->record.time_ns, rate->span_ns.value), 0);
	if (open->last && (!rate_exceeds(rate, limit_ppb(state)) ||
			   strcmp(setter_name(rate).text, setter_name(open->last).text) != 0))
		close_excursion(state);
	if (rate_exceeds(rate, limit_ppb(state))) {
		record_keep(&open->last, &rate->record);
		if (magnitude(worst_ppb) > magnitude(open->worst_ppb)) {
			open->worst_ppb = worst_ppb;
			open->route = rate_route(rate);
		}
	} else if (magnitude(worst_ppb) > magnitude(state->fastest_ppb)) {
		state->fastest_ppb = worst_ppb;
	}
	extend_excursion(state, rate->record.time_ns, rate->moved_ns.value);
	if (magnitude(rate->slew_ns.value) >
	    (state->slew ? magnitude(state->slew->slew_ns.value) : max_slew_ns(state)))
		record_keep(&state->slew, &rate->record);
	state->conclusive |= add_clamped(magnitude(rate->rate_ppb.value), rate->error_ppb.value) <=
			     limit_ppb(state);
	record_keep(&state->latest, &rate->record);
}

/* All that a recording of slowpath 0.1.0 knows of the rate is what it saw being set. */
static void note_old_adjustment(struct clock_rate_state *state, const struct clock_adjust *adjust)
{
	struct clock_rate rate = {
		.record = { &clock_rate_type, adjust->record.time_ns, adjust->record.wall_ns },
		.rate_ppb = adjusted_rate_ppb(adjust),
		.set_ppb = adjusted_rate_ppb(adjust),
		.slew_ns = adjust->slew_ns,
		.cause = adjust->tick_ns.known ? "tick" : "slew",
		.process = adjust->process,
	};

	if (rate.rate_ppb.known || magnitude(rate.slew_ns.value) > max_slew_ns(state))
		note_rate(state, &rate);
}

static void observe(void *context, const struct record *record)
{
	const struct clock_adjust *adjust = RECORD_AS(clock_adjust, record);
	const struct clock_rate *rate = RECORD_AS(clock_rate, record);
	const struct clock_step *step = RECORD_AS(clock_step, record);
	struct clock_rate_state *state = context;

	if (record->type == &header_type)
		state->judged_until_ns = record->time_ns;
	if (record->type == &host_ntp_type)
		record_keep(&state->ntp, record);
	if (record->type == &host_time_daemon_type)
		state_apply(&state->daemons, record);
	state->measured |= !!rate;
	if (rate)
		note_rate(state, rate);
	if (adjust && !state->measured)
		note_old_adjustment(state, adjust);
	if (step && step->delta_ns.known && is_time_daemon(step->process.comm)) {
		drift_add(&state->drift, step);
		record_keep(&state->daemon_step, record);
	}
}

/* A span in which the rate was put back has a high mean, though the excursion is over. */
static bool goes_on(const struct clock_rate_state *state, const struct clock_rate *last)
{
	return !last->peak_ppb.known || magnitude(last->set_ppb.value) > limit_ppb(state) ||
	       same_text(last->cause, "pll");
}

static bool add_failures(struct clock_rate_state *state, struct evaluation *evaluation)
{
	struct rate_terms terms = { limit_ppb(state), max_slew_ns(state), state->ntp,
				    state->measured &&
						    !evaluation_lacks(evaluation, "clock.daemons")
					    ? &state->daemons.records
					    : NULL };
	struct num drift = drift_ppb(&state->drift, true);

	extend_excursion(state, evaluation_end_ns(evaluation), 0);
	if (state->open.last)
		state->open.ongoing = goes_on(state, state->open.last);
	close_excursion(state);
	hash_map_for_each(struct excursion, excursion, &state->failures)
		key_finding(add_excursion_finding(evaluation, excursion, &terms), "%s",
			    setter_name(excursion->last).text);
	if (state->slew)
		key_finding(add_slew_finding(evaluation, state->slew, state->latest, &terms),
			    "slew by %s", setter_name(state->slew).text);
	if (hash_map_size(&state->failures) || magnitude(drift.value) <= limit_ppb(state))
		return hash_map_size(&state->failures) || state->slew;
	add_drift_finding(evaluation, &state->drift, state->daemon_step, &terms);
	return true;
}

static void explain_pass(const struct clock_rate_state *state, struct finding *finding)
{
	const struct excursion *correction = &state->correction;

	if (correction->last)
		append(&finding->reason,
		       "%s %s an offset of %s, at up to %s. A time daemon may pass the limit of %s ppm to correct up to %s.",
		       process_name(&correction->last->process).text,
		       correction->ongoing ? "is correcting" : "corrected",
		       show_duration(add_clamped(correction->moved_ns,
						 correction->ongoing
							 ? correction->last->remaining_ns.value
							 : 0))
			       .text,
		       show_ppm(correction->worst_ppb).text,
		       show_count(limit_ppb(state) / 1000).text,
		       show_duration(max_slew_ns(state)).text);
	else
		append(&finding->reason,
		       "The clock ran at %s against CLOCK_MONOTONIC_RAW at worst, within the limit of %s ppm.",
		       show_ppm(state->fastest_ppb).text, show_count(limit_ppb(state) / 1000).text);
	add_evidence(finding, "rate_ppb",
		     NUM(correction->last ? correction->worst_ppb : state->fastest_ppb));
}

static void explain_unknown_size(const struct excursion *correction, struct finding *finding)
{
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason, "%s set the clock to %s, for a correction of unknown size.",
	       process_name(&correction->last->process).text, show_ppm(correction->worst_ppb).text);
	append(&finding->remedy,
	       "See whether it ends, with slowpath check --probe clock --duration 15s.");
	add_evidence(finding, "rate_ppb", NUM(correction->worst_ppb));
}

static void doubt_if_unattended(const struct clock_rate_state *state, struct finding *finding)
{
	int64_t most_ns = most_moved_unattended_ns(state->correction.last, state->ntp);

	if (most_ns <= max_slew_ns(state))
		return;
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason,
	       " But it was not seen at work, and if it has hung, the clock has moved by up to %s since its last report.",
	       show_duration(most_ns).text);
	append(&finding->remedy,
	       "See whether the correction ends, with slowpath check --probe clock --duration 2m.");
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clock_rate_state *state = context;
	/* A skipped run falls on any call at random, and the mean shows what one unseen call sets.
	 */
	int64_t lost = evaluation_lost(evaluation, "clock.setting") -
		       evaluation_lost_to(evaluation, "clock.setting", "preempted");
	struct finding *finding;

	if (add_failures(state, evaluation))
		return;
	finding = add_finding(evaluation, RESULT_PASS, "CLOCK_MONOTONIC");
	if (state->correction.ongoing && !state->correction.last->remaining_ns.known) {
		explain_unknown_size(&state->correction, finding);
		return;
	}
	if (!state->measured) {
		finding->result = RESULT_SKIP;
		append(&finding->reason, "The clock's rate was not measured.");
		return;
	}
	explain_pass(state, finding);
	if (lost) {
		doubt_finding(finding, lost);
	} else if (state->correction.ongoing) {
		doubt_if_unattended(state, finding);
	} else if (!state->conclusive && !state->correction.last) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But it was measured only to within %s ppm.",
		       show_count(state->latest->error_ppb.value / 1000).text);
		append(&finding->remedy, "Measure for longer, with slowpath check --duration 5s.");
	}
}

static void release(void *context)
{
	struct clock_rate_state *state = context;

	record_free(state->latest);
	record_free(state->open.last);
	record_free(state->correction.last);
	record_free(state->slew);
	record_free(state->daemon_step);
	record_free(state->ntp);
	state_release(&state->daemons);
	hash_map_clear(&state->failures, record_free_at);
}

#define CLOCK_RATE_RULE                                                                                       \
	.name = "clock-rate",                                                                                 \
	.help = "the clock runs within 1,000 ppm of CLOCK_MONOTONIC_RAW, a daemon's small corrections aside", \
	.parameters = { { "max_ppm",                                                                          \
			  PARAMETER_COUNT,                                                                    \
			  "how fast the clock may gain or lose, in parts per million",                        \
			  { USUAL_RATE_PPB / 1000, true } },                                                  \
			{ "max_slew",                                                                         \
			  PARAMETER_DURATION,                                                                 \
			  "the largest offset that may be slewed away, by a time daemon at any rate",         \
			  { NSEC_PER_SEC, true } } },                                                         \
	INSTANCE_IN(struct clock_rate_state), .observe = observe, .evaluate = evaluate,                       \
	.release = release

const struct rule clock_rate_rule = { CLOCK_RATE_RULE, .signal = "clock.setting",
				      .rests_on = &clock_rate_type };

/* doctor measures the rate itself, so it needs no probe. */
const struct rule clock_rate_state_rule = { CLOCK_RATE_RULE, .rests_on = &clock_rate_type };
