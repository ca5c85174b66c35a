// SPDX-License-Identifier: GPL-2.0-only
#include "rules/clock/rate_findings.h"

#include <math.h>

#include "util/text.h"
#include "util/units.h"

#define STEP_PRICE "A step makes the date jump, and timers set by the date fire early or late."

static struct finding *add_rate_finding(struct evaluation *evaluation,
					const struct clock_rate *rate, bool blames_setter)
{
	struct finding *finding =
		add_finding(evaluation, RESULT_FAIL, "%s",
			    blames_setter && rate->process.pid.known && !rate->inferred.value
				    ? process_name(&rate->process).text
				    : "CLOCK_MONOTONIC");

	add_evidence(finding, "pid", rate->process.pid);
	return finding;
}

static void name_setter(struct finding *finding, const struct clock_rate *rate, const char *route)
{
	struct text512 name = format_text("%s%s", actor_name(&rate->process).text,
					  outside_words(rate->outside_pid_ns));

	if (!rate->process.pid.known)
		append(&finding->reason, " It was set %s, and slowpath did not see by whom.",
		       route);
	else if (rate->inferred.value)
		append(&finding->reason, " It was set %s before slowpath looked, probably by %s.",
		       route, name.text);
	else
		append(&finding->reason, " It was set %s by %s.", route, name.text);
}

static struct text64 time_to_slew(int64_t ns, int64_t ppb)
{
	return show_elapsed((int64_t)fmin(fabs((double)ns * 1e9 / (double)ppb), 9e18));
}

/* Each of these returns the evidence's cause. */
static const char *explain_slew(struct finding *finding, const struct excursion *excursion)
{
	const struct clock_rate *last = excursion->last;

	if (!excursion->ongoing)
		append(&finding->reason, " The daemon was slewing away an offset.");
	else if (last->remaining_ns.known && last->rate_ppb.value)
		append(&finding->reason,
		       " The daemon is slewing away an offset, of which %s is left: about %s more at this rate.",
		       show_duration(last->remaining_ns.value).text,
		       time_to_slew(last->remaining_ns.value, last->rate_ppb.value).text);
	else
		append(&finding->reason,
		       " The daemon is slewing away an offset, and does not tell the kernel of one over 16 s, so how long that will take is not known.");
	if (!same_text(last->process.comm, "chronyd"))
		append(&finding->remedy,
		       "Find what put the clock out. To end a slew at once, stop the daemon, set the date, and start it again. " STEP_PRICE);
	else if (excursion->ongoing)
		append(&finding->remedy,
		       "chronyc tracking gives the offset, and chronyc makestep ends the slew at once. " STEP_PRICE
		       " To have later slews bend the clock less and last longer, set maxslewrate 900 in chrony.conf.");
	else
		append(&finding->remedy,
		       "Find what put the clock out. To have later slews bend the clock less and last longer, set maxslewrate 900 in chrony.conf.");
	add_evidence(finding, "remaining_ns",
		     excursion->ongoing ? last->remaining_ns : (struct num){ 0 });
	return "slewing";
}

/* The daemon reports an error far too small to be what it corrects. */
static const char *explain_standing_rate(struct finding *finding, const struct clock_rate *last,
					 const struct host_ntp *ntp)
{
	append(&finding->reason,
	       " The daemon reports an error of only %s, so it is not slewing. Either it makes up for a counter that is off by that much%s.",
	       show_duration(ntp->estimated_error_ns.value).text,
	       last->inferred.value
		       ? ", or it has hung, or something else has overwritten its setting"
		       : ", or it has hung");
	append(&finding->remedy,
	       "Restart the daemon. If the rate comes back, the counter is at fault and CLOCK_MONOTONIC_RAW is the clock that is wrong: look for a wrong TSC frequency with journalctl -k -b -g tsc.");
	return "standing";
}

static const char *explain_hidden_offset(struct finding *finding)
{
	append(&finding->reason,
	       " The daemon does not tell the kernel its offset. Either it is slewing one away, or it makes up for a counter that is off by that much, or it has hung.");
	append(&finding->remedy,
	       "Read the offset in its log. If that is large, or the log has stopped, restart the daemon, which steps the clock as it starts. " STEP_PRICE
	       " If it is small, look for a wrong TSC frequency with journalctl -k -b -g tsc.");
	return "hidden_offset";
}

static const char *explain_abandoned(struct finding *finding)
{
	append(&finding->reason, " The daemon has since ended, and left the rate as it was.");
	append(&finding->remedy,
	       "Start it again, or put the rate back with adjtimex --tick 10000 --frequency 0.");
	return "abandoned";
}

static const char *explain_setting(struct finding *finding, const struct excursion *excursion)
{
	const struct clock_rate *last = excursion->last;

	if (excursion->ongoing && same_text(last->cause, "unknown"))
		append(&finding->remedy,
		       "Look for ntp_tick_adj= in /proc/cmdline, and for a PPS source that is bound to the kernel.");
	else if (excursion->ongoing)
		append(&finding->remedy,
		       "Put the rate back with adjtimex --tick 10000 --frequency 0%s. That leaves the offset that has built up for a time daemon to correct.",
		       same_text(last->cause, "pll")	? " --offset 0"
		       : same_text(last->cause, "slew") ? " --singleshot 0"
							: "");
	append(&finding->remedy, "%s%s", finding->remedy ? " " : "",
	       last->process.pid.known
		       ? "Take CAP_SYS_TIME from that process, or deny it with slowpath guard."
		       : "If it comes back, slowpath trace --probe clock shows who sets it.");
	return "set";
}

struct finding *add_excursion_finding(struct evaluation *evaluation,
				      const struct excursion *excursion,
				      const struct rate_terms *terms)
{
	const struct clock_rate *last = excursion->last;
	bool by_daemon = is_time_daemon(last->process.comm);
	struct finding *finding = add_rate_finding(evaluation, last, !by_daemon);
	int64_t ppb = excursion->worst_ppb;
	const char *cause;

	append(&finding->reason,
	       "The clock %s at %s, against a limit of %s ppm, so durations measured on this host %s %.3g%% too %s.",
	       excursion->ongoing ? "runs" : "ran", show_ppm(ppb).text,
	       show_count(terms->limit_ppb / 1000).text, excursion->ongoing ? "are" : "were",
	       fabs((double)ppb) / 1e7, ppb < 0 ? "short" : "long");
	if (excursion->length_ns >= NSEC_PER_SEC || !excursion->ongoing)
		append(&finding->reason, " It %s %s within %s.", ppb < 0 ? "lost" : "gained",
		       show_duration(excursion->moved_ns).text,
		       show_elapsed(excursion->length_ns).text);
	name_setter(finding, last, excursion->route);
	if (!by_daemon)
		cause = explain_setting(finding, excursion);
	else if (excursion->ongoing && terms->daemons &&
		 !daemon_of(terms->daemons, &last->process) && !last->remaining_ns.known)
		cause = explain_abandoned(finding);
	else if (excursion->ongoing && hides_its_offset(last->process.comm))
		cause = last->remaining_ns.known ? explain_slew(finding, excursion)
						 : explain_hidden_offset(finding);
	else if (excursion->ongoing && terms->ntp && has_error_bound(terms->ntp) &&
		 (!last->remaining_ns.known || magnitude(ppb) <= USUAL_RATE_PPB) &&
		 !same_text(last->cause, "pll") && !same_text(last->cause, "slew"))
		cause = explain_standing_rate(finding, last, terms->ntp);
	else
		cause = explain_slew(finding, excursion);
	finding->weight = magnitude(ppb);
	add_evidence(finding, "rate_ppb", NUM(ppb));
	add_evidence(finding, "moved_ns", NUM(excursion->moved_ns));
	add_evidence_flag(finding, "ongoing", excursion->ongoing);
	add_evidence_text(finding, "cause", cause);
	return finding;
}

struct finding *add_slew_finding(struct evaluation *evaluation, const struct clock_rate *slew,
				 const struct clock_rate *latest, const struct rate_terms *terms)
{
	struct finding *finding = add_rate_finding(evaluation, slew, true);
	bool ongoing = magnitude(latest->slew_ns.value) > terms->max_slew_ns;

	append(&finding->reason, "The kernel was given %s to slew %s, against a limit of %s.",
	       show_duration(magnitude(slew->slew_ns.value)).text,
	       slew->slew_ns.value < 0 ? "back" : "forward",
	       show_duration(terms->max_slew_ns).text);
	if (!ongoing)
		append(&finding->reason, " That has since been withdrawn, or nearly done.");
	else if (!same_text(slew->cause, "pll"))
		append(&finding->reason, " At 500 ppm it takes %s.",
		       time_to_slew(latest->slew_ns.value, KERNEL_SLEW_PPB).text);
	if (same_text(slew->cause, "slew") || same_text(slew->cause, "pll"))
		name_setter(finding, slew, rate_route(slew));
	append(&finding->remedy, "%s",
	       ongoing ? "Cancel it with adjtimex --singleshot 0. If the clock really is that far out, let a time daemon step it. " STEP_PRICE
		       : "Take CAP_SYS_TIME from what asked for it, or deny it with slowpath guard.");
	add_evidence(finding, "slew_ns", slew->slew_ns);
	add_evidence_flag(finding, "ongoing", ongoing);
	add_evidence_text(finding, "cause", "long_slew");
	return finding;
}

void add_drift_finding(struct evaluation *evaluation, const struct drift *drift,
		       const struct clock_step *step, const struct rate_terms *terms)
{
	struct finding *finding = add_finding(evaluation, RESULT_FAIL, "CLOCK_MONOTONIC_RAW");
	struct num ppb = drift_ppb(drift, true);

	append(&finding->reason,
	       "%s, against a limit of %s ppm. The kernel is not set to that rate, so the counter itself is off, and %s is correcting it.",
	       describe_drift(drift, ppb.value).text, show_count(terms->limit_ppb / 1000).text,
	       process_name(&step->process).text);
	append(&finding->remedy, "%s", counter_remedy);
	add_evidence(finding, "rate_ppb", ppb);
	add_evidence_text(finding, "cause", "drift");
}
