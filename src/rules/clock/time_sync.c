// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether a daemon keeps the clock right, by what it tells the kernel. A host that nothing
 * disciplines may be meant so, and a daemon rides out a short outage, so this only warns.
 */
#include <math.h>
#include <sys/param.h>

#include "record/state.h"
#include "record/types/clock.h"
#include "record/types/clocksource.h"
#include "rules/clock/hypervisor_time.h"
#include "util/text.h"
#include "util/units.h"

/* ntpd can go 8 polls of 1,024 s without an update, in which the bound grows by 4.1 s. */
#define DEFAULT_MAX_ERROR_NS (5 * NSEC_PER_SEC)
/* Those 8 polls, just after a daemon has doubled its interval. */
#define MISSED_UPDATES 16
#define LEAST_SILENCE_NS (5 * NSEC_PER_SEC)
/* ntpd first reports after 5 to 15 minutes. The bound grows by this much in 20. */
#define NTPD_START_UP_BOUND_NS (600 * NSEC_PER_MSEC)
/* A servo that follows its source wanders by parts per billion. Its max_frequency is a round one.
 */
#define ROUND_RATE_PPB 100000

enum {
	MAX_ERROR
};

struct time_sync_state {
	const struct rule_instance *instance;
	struct clock_source *source;
	struct host_ntp *ntp;
	struct host_ptp *ptp;
	struct clock_rate *rate;
	struct host_state daemons;
	struct clock_step *step; /* a daemon's latest */
	int64_t steps;
	/* Since the clock was first synchronised. */
	struct num worst_error_ns;
	int64_t lapsed_ns;
	/* By a daemon that hides its offset, in the correction that is under way. */
	double slewed_ns;
	int64_t slewed_until_ns;
};

static void note_ntp(struct time_sync_state *state, const struct host_ntp *ntp)
{
	if (state->worst_error_ns.known && !has_error_bound(state->ntp))
		state->lapsed_ns =
			add_clamped(state->lapsed_ns, subtract_clamped(ntp->record.time_ns,
								       state->ntp->record.time_ns));
	if (is_synchronised(ntp))
		state->worst_error_ns = NUM(MAX(state->worst_error_ns.value, error_bound_ns(ntp)));
	record_keep(&state->ntp, &ntp->record);
}

static void note_step(struct time_sync_state *state, const struct clock_step *step)
{
	if (state->worst_error_ns.known)
		state->worst_error_ns.value =
			MAX(state->worst_error_ns.value, magnitude(step->delta_ns.value));
	state->steps++;
	record_keep(&state->step, &step->record);
}

static bool is_bent(const struct clock_rate *rate)
{
	return rate && magnitude(rate->set_ppb.value) > USUAL_RATE_PPB;
}

static bool is_correcting(const struct clock_rate *rate)
{
	return is_bent(rate) || (rate->set_ppb.value && rate->set_ppb.value % ROUND_RATE_PPB == 0);
}

static bool set_by_hiding_daemon(const struct clock_rate *rate)
{
	return rate && hides_its_offset(rate->process.comm);
}

/* What such a daemon has slewed, and has left to slew, is how far out the clock was. */
static void count_slew(struct time_sync_state *state, int64_t until_ns)
{
	const struct clock_rate *rate = state->rate;
	int64_t span_ns = MAX(0, subtract_clamped(until_ns, state->slewed_until_ns));

	state->slewed_until_ns = until_ns;
	if (!set_by_hiding_daemon(rate) ||
	    !(is_correcting(rate) || rate_exceeds(rate, USUAL_RATE_PPB))) {
		state->slewed_ns = 0;
		return;
	}
	state->slewed_ns += (double)rate->rate_ppb.value * (double)span_ns / 1e9;
	state->worst_error_ns.value = MAX(
		state->worst_error_ns.value,
		add_clamped((int64_t)fmin(fabs(state->slewed_ns), 9e18), rate->remaining_ns.value));
}

static void note_rate(struct time_sync_state *state, const struct clock_rate *rate)
{
	/* The record before holds until this one's span begins. */
	count_slew(state, subtract_clamped(rate->record.time_ns, rate->span_ns.value));
	record_keep(&state->rate, &rate->record);
	count_slew(state, rate->record.time_ns);
}

static void observe(void *context, const struct record *record)
{
	const struct clock_step *step = RECORD_AS(clock_step, record);
	struct time_sync_state *state = context;

	if (record->type == &clock_source_type)
		record_keep(&state->source, record);
	else if (record->type == &host_ntp_type)
		note_ntp(state, (const void *)record);
	else if (record->type == &host_ptp_type && !(state->ptp && state->ptp->followed.value))
		record_keep(&state->ptp, record);
	else if (record->type == &clock_rate_type)
		note_rate(state, (const void *)record);
	else if (record->type == &host_time_daemon_type)
		state_apply(&state->daemons, record);
	else if (step && is_time_daemon(step->process.comm))
		note_step(state, step);
}

struct keeper {
	const char *comm;
	struct text512 name;
};

/* A program of another name counts once it is seen to report the clock's error. */
static struct keeper find_keeper(const struct time_sync_state *state)
{
	const char *updater = state->ntp ? state->ntp->updated_by : NULL;
	const struct host_time_daemon *daemon =
		daemon_named(&state->daemons.records, updater ?: "")
			?: daemon_named(&state->daemons.records, LIKELIEST_DAEMONS);

	if (daemon)
		return (struct keeper){ daemon->process.comm,
					format_text("%s%s", process_name(&daemon->process).text,
						    outside_words(daemon->outside_pid_ns)) };
	if (updater && !is_time_daemon(updater) && is_synchronised(state->ntp))
		return (struct keeper){ updater, format_text("%s", updater) };
	return (struct keeper){ 0 };
}

static void advise_on_sources(struct finding *finding, const char *comm)
{
	static const char *const commands[][2] = {
		{ "chronyd", "chronyc sources" },
		{ "ntpd", "ntpq -p" },
		{ "ntp-daemon", "ntp-ctl status" },
		{ "systemd-timesyn", "timedatectl timesync-status" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!same_text(comm, commands[i][0]))
			continue;
		append(&finding->remedy,
		       "See which sources answer with %s. For those that do not, check the name, the route and the firewall for UDP port 123.",
		       commands[i][1]);
		return;
	}
	append(&finding->remedy, "See in its log whether its source answers.");
}

static void conclude(struct finding *finding, enum result result, const char *cause)
{
	finding->result = result;
	add_evidence_text(finding, "cause", cause);
}

static void check_without_daemon(const struct time_sync_state *state, struct finding *finding,
				 const struct evaluation *evaluation)
{
	append(&finding->reason, "No time daemon was found.");
	if (is_synchronised(state->ntp))
		append(&finding->reason,
		       " By the last report of one, the clock is within %s of true time.",
		       show_duration(error_bound_ns(state->ntp)).text);
	if (!entry_was_asked_for(&state->instance->entry) ||
	    evaluation_missed(evaluation, "clock.daemons"))
		return;
	conclude(finding, RESULT_FAIL, "no_daemon");
	append(&finding->remedy, "Start one, such as chronyd.");
}

/* Returns whether the steps leave the kernel's bound with no meaning. */
static bool check_steps(const struct time_sync_state *state, const struct keeper *keeper,
			struct finding *finding)
{
	bool stepped_last =
		same_text(state->ntp->unfounded, "stepped") ||
		(state->step && !has_error_bound(state->ntp) && same_text(keeper->comm, "ntpd"));

	if (state->step && state->steps > 1) {
		conclude(finding, RESULT_FAIL, "stepping");
		append(&finding->reason, "%s keeps stepping the clock: %s times, the last by %s.",
		       keeper->name.text, show_count(state->steps).text,
		       show_duration(state->step->delta_ns.value).text);
		append(&finding->remedy, "clock-steps says why.");
	} else if (stepped_last) {
		conclude(finding, RESULT_UNKNOWN, "stepped");
		append(&finding->reason,
		       "The last correction by %s was a step, so the clock was well out, and will be again if it runs at the wrong rate.",
		       keeper->name.text);
		append(&finding->remedy,
		       "See whether it steps again, with slowpath check --probe clock --duration 2m.");
	}
	return state->steps > 1 || stepped_last;
}

/* The kernel widens the bound by 500 ppm, however fast the clock really runs away. */
static void doubt_if_running_away(const struct clock_rate *rate, const struct host_ntp *ntp,
				  struct finding *finding)
{
	if (finding->result != RESULT_PASS || !is_bent(rate))
		return;
	/* A correction that runs on is as far out as it began once it has gone twice its length. */
	if (is_time_daemon(rate->process.comm) &&
	    (rate->remaining_ns.known || !rate->inferred.value) &&
	    most_moved_unattended_ns(rate, ntp) / 2 <= ntp->estimated_error_ns.value)
		return;
	conclude(finding, RESULT_UNKNOWN, "rate");
	append(&finding->reason,
	       " But the clock is set to run at %s, which that bound does not allow for.",
	       show_ppm(rate->set_ppb.value).text);
	append(&finding->remedy, "See clock-rate.");
}

/* Returns whether the daemon has given no bound. */
static bool check_unsynchronised(const struct time_sync_state *state, const struct keeper *keeper,
				 struct finding *finding)
{
	const struct host_ntp *ntp = state->ntp;

	if (is_synchronised(ntp))
		return false;
	/* A recording of slowpath 0.1.0 lacks what shows that. */
	if (!ntp->estimated_error_ns.known && same_text(keeper->comm, "chronyd")) {
		append(&finding->reason,
		       "%s runs, but has not marked the clock as synchronised (chronyd does so only with rtcsync).",
		       keeper->name.text);
		return true;
	}
	if (is_bent(state->rate) && is_time_daemon(state->rate->process.comm)) {
		conclude(finding, RESULT_FAIL, "slewing");
		append(&finding->reason,
		       "%s has not synchronised the clock, and is slewing it at %s.",
		       keeper->name.text, show_ppm(state->rate->rate_ppb.value).text);
		append(&finding->remedy, "See clock-rate.");
		return true;
	}
	if (ntp->unfounded && ntp->max_error_ns.value < NTPD_START_UP_BOUND_NS) {
		conclude(finding, RESULT_UNKNOWN, "starting");
		append(&finding->reason,
		       "%s has not yet told the kernel the clock's error. That can take 15 minutes, and until then it looks the same with a source as without.",
		       keeper->name.text);
	} else {
		conclude(finding, RESULT_FAIL, "unsynchronised");
		append(&finding->reason,
		       "%s runs, but the clock is not synchronised: it has no source that answers, or the clock is over 16 s out.",
		       keeper->name.text);
	}
	advise_on_sources(finding, keeper->comm);
	return true;
}

/* Returns whether the daemon is correcting an offset that the kernel's bound leaves out. */
static bool check_hidden_slew(const struct time_sync_state *state, struct finding *finding)
{
	int64_t limit_ns = instance_number(state->instance, MAX_ERROR).value;
	const struct clock_rate *rate = state->rate;

	if (!set_by_hiding_daemon(rate) || !is_correcting(rate))
		return false;
	append(&finding->reason,
	       "%s runs the clock at %s, as it does to correct an offset, and does not tell the kernel how far out the clock is.",
	       process_name(&rate->process).text, show_ppm(rate->set_ppb.value).text);
	append(&finding->remedy,
	       "Read the offset in its log. If that is large, restart the daemon, which steps the clock as it starts.");
	if (state->worst_error_ns.value <= limit_ns) {
		conclude(finding, RESULT_UNKNOWN, "rate");
		return true;
	}
	conclude(finding, RESULT_FAIL, "error");
	append(&finding->reason, " It has been %s out or more, against a limit of %s.",
	       show_duration(state->worst_error_ns.value).text, show_duration(limit_ns).text);
	add_evidence(finding, "max_error_ns", state->worst_error_ns);
	return true;
}

static void check_bound(const struct time_sync_state *state, const struct keeper *keeper,
			struct finding *finding, int64_t now_ns)
{
	const struct host_ntp *ntp = state->ntp;
	int64_t limit_ns = instance_number(state->instance, MAX_ERROR).value;
	int64_t silence_ns = subtract_clamped(now_ns, ntp->updated_ns.value);
	int64_t worst_ns = state->worst_error_ns.value;

	finding->result = RESULT_PASS;
	if (ntp->update_gap_ns.known && silence_ns > LEAST_SILENCE_NS &&
	    silence_ns / MISSED_UPDATES > ntp->update_gap_ns.value) {
		conclude(finding, RESULT_FAIL, "lost_source");
		append(&finding->reason,
		       "%s has lost its source, or hung: it updated the clock at least every %s, and has not for %s. The clock is still",
		       keeper->name.text, show_elapsed(ntp->update_gap_ns.value).text,
		       show_elapsed(silence_ns).text);
	} else {
		append(&finding->reason, "By the reports of %s, the clock is", keeper->name.text);
	}
	append(&finding->reason, " within %s of true time",
	       show_duration(error_bound_ns(ntp)).text);
	if (worst_ns > error_bound_ns(ntp))
		append(&finding->reason, ", and was up to %s out", show_duration(worst_ns).text);
	append(&finding->reason, "%s.",
	       worst_ns > limit_ns
		       ? format_text(", against a limit of %s", show_duration(limit_ns).text).text
		       : "");
	if (state->lapsed_ns)
		append(&finding->reason, " It was not synchronised for %s.",
		       show_elapsed(state->lapsed_ns).text);
	if (hides_its_offset(keeper->comm))
		append(&finding->reason,
		       " The daemon reports no error while it follows its source: its log has the offset.");
	if (finding->result == RESULT_PASS &&
	    (worst_ns > limit_ns ||
	     (state->lapsed_ns && entry_was_asked_for(&state->instance->entry))))
		conclude(finding, RESULT_FAIL, "error");
	if (finding->result == RESULT_FAIL)
		advise_on_sources(finding, keeper->comm);
	if (error_bound_ns(ntp) > limit_ns)
		append(&finding->remedy,
		       " The bound grows by 500 us each second between updates, so a limit of %s needs one every %s.",
		       show_duration(limit_ns).text,
		       show_elapsed(MIN(limit_ns, NO_ERROR_BOUND_NS) *
				    (NSEC_PER_SEC / KERNEL_SLEW_PPB))
			       .text);
	add_evidence(finding, "max_error_ns", state->worst_error_ns);
}

static struct finding *check_daemon(struct time_sync_state *state, struct evaluation *evaluation)
{
	struct finding *finding = add_finding(evaluation, RESULT_SKIP, "CLOCK_REALTIME");
	struct keeper keeper = find_keeper(state);

	count_slew(state, evaluation_end_ns(evaluation));
	if (!keeper.comm && !state->ntp && !evaluation_missed(evaluation, "clock.setting") &&
	    evaluation_missed(evaluation, "clock.daemons"))
		append(&finding->reason, "The recording does not have the state of time daemons.");
	else if (!keeper.comm)
		check_without_daemon(state, finding, evaluation);
	else if (!state->ntp)
		append(&finding->reason, "%s runs.", keeper.name.text);
	else if (!check_steps(state, &keeper, finding) &&
		 !check_unsynchronised(state, &keeper, finding) &&
		 !check_hidden_slew(state, finding))
		check_bound(state, &keeper, finding, evaluation_end_ns(evaluation));
	doubt_if_running_away(state->rate, state->ntp, finding);
	return finding;
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	check_daemon(context, evaluation);
}

/* Only doctor looks for PTP devices. */
static void evaluate_with_ptp(void *context, struct evaluation *evaluation)
{
	struct time_sync_state *state = context;
	struct finding *finding = check_daemon(state, evaluation);

	if (state->ptp)
		check_ptp(finding, state->ptp, is_synchronised(state->ntp));
	else if (state->source)
		advise_without_ptp(finding, state->source->hypervisor);
}

static void release(void *context)
{
	struct time_sync_state *state = context;

	record_free(state->source);
	record_free(state->ntp);
	record_free(state->ptp);
	record_free(state->rate);
	record_free(state->step);
	state_release(&state->daemons);
}

#define TIME_SYNC_RULE                                              \
	.name = "time-sync", .only_warns = true,                    \
	.parameters = { { "max_error",                              \
			  PARAMETER_DURATION,                       \
			  "the largest bound on the clock's error", \
			  { DEFAULT_MAX_ERROR_NS, true } } },       \
	INSTANCE_IN(struct time_sync_state), .observe = observe, .release = release

const struct rule time_sync_rule = {
	TIME_SYNC_RULE,
	.help = "a time daemon, if there is one, keeps the clock synchronised",
	.signal = "clock.setting",
	.evaluate = evaluate,
};

const struct rule time_sync_state_rule = {
	TIME_SYNC_RULE,
	.help = "a time daemon keeps the clock synchronised, and a guest is within 1 s of its hypervisor",
	.evaluate = evaluate_with_ptp,
};
