// SPDX-License-Identifier: GPL-2.0-only
#include "rules/clock/step_findings.h"

#include <string.h>
#include <sys/param.h>

#include "record/types/sync.h"
#include "util/text.h"
#include "util/units.h"

#define ONE_KEEPER \
	"Leave the clock to one NTP or PTP daemon, and take CAP_SYS_TIME from everything else, or deny its steps with slowpath guard."

static void add_totals(struct finding *finding, const struct step_sum *sum)
{
	int64_t forward_ns = sum->moved_ns[0], back_ns = sum->moved_ns[1];

	append(&finding->reason, "%s moved the clock ", show_counted(sum->steps, "step").text);
	if (forward_ns && back_ns)
		append(&finding->reason, "%s forward and %s back", show_duration(forward_ns).text,
		       show_duration(back_ns).text);
	else
		append(&finding->reason, "%s %s", show_duration(MAX(forward_ns, back_ns)).text,
		       back_ns ? "back" : "forward");
	append(&finding->reason, " in all");
}

static void tell_steps(struct finding *finding, const struct stepper *stepper,
		       const struct step_terms *terms)
{
	const struct clock_step *step = stepper->largest;

	if (!stepper->large) {
		add_totals(finding, &stepper->sum);
		append(&finding->reason, ", against a limit of %s. The largest was %s, %s.",
		       show_duration(terms->limit_ns).text, show_offset(step->delta_ns.value).text,
		       step_cause(step).text);
		return;
	}
	append(&finding->reason, "The clock was stepped %s%s%s",
	       step->delta_ns.known ? show_offset(step->delta_ns.value).text : "",
	       step->delta_ns.known ? " " : "", step_cause(step).text);
	if (terms->allowed)
		append(&finding->reason, ", which the policy allows only for: %s.",
		       show_names(terms->allowed).text);
	else
		append(&finding->reason, ", against a limit of %s.",
		       show_duration(terms->limit_ns).text);
	if (stepper->sum.steps == 1)
		return;
	append(&finding->reason, " That is the largest: ");
	add_totals(finding, &stepper->sum);
	append(&finding->reason, ".");
}

/* Each of these returns the evidence's cause. */
static const char *explain_drift(struct finding *finding, const struct stepper *stepper,
				 int64_t ppb, int64_t set_ppb)
{
	append(&finding->reason, " %s. The clock's rate is the fault, and %s is correcting it.",
	       describe_drift(&stepper->drift, ppb).text, stepper->largest->process.comm);
	if ((ppb < 0) == (set_ppb < 0) && magnitude(set_ppb) > magnitude(ppb) / 2)
		append(&finding->remedy,
		       "The kernel is set to run the clock at %s. Correct that as clock-rate says, and leave the daemon running.",
		       show_ppm(set_ppb).text);
	else
		append(&finding->remedy, "%s", counter_remedy);
	add_evidence(finding, "rate_ppb", NUM(ppb));
	return "drift";
}

static const char *explain_daemon(struct finding *finding, const struct stepper *stepper,
				  const struct step_terms *terms)
{
	const struct clock_step *step = stepper->largest;
	struct num ppb = drift_ppb(&stepper->drift, true);

	if (ppb.known)
		return explain_drift(finding, stepper, ppb.value, terms->set_ppb);
	if (stepper->large_both_ways) {
		append(&finding->reason,
		       " A daemon that steps both ways has sources that disagree, or a source that jumps.");
		append(&finding->remedy,
		       "Give %s at least three good sources, and remove the one that differs.",
		       step->process.comm);
		return "unsteady_source";
	}
	append(&finding->reason, " The clock was %s %s its time source, and the %s cured it.",
	       show_duration(magnitude(stepper->net_ns)).text,
	       stepper->net_ns > 0 ? "behind" : "ahead of",
	       stepper->sum.steps == 1 ? "step" : "steps");
	append(&finding->remedy,
	       "Let %s go on stepping, since a slew would leave the clock wrong for longer. Find what put the clock out: %s.",
	       step->process.comm,
	       step->delta_ns.value > 0
		       ? "a guest falls behind while it is paused, migrated or restored, so look in the hypervisor's log"
		       : "look at the RTC that the host booted from, and at whatever else sets the date");
	return "cured";
}

static const char *explain_other(struct finding *finding, const struct stepper *stepper)
{
	const struct clock_step *step = stepper->largest;
	struct num ppb = drift_ppb(&stepper->drift, false);

	if (step->in_time_namespace.value) {
		append(&finding->reason,
		       " It ran in a time namespace, but those do not cover the date: this moved the host's.");
		append(&finding->remedy,
		       "Take CAP_SYS_TIME from it. To show one program another date, run it under faketime, or in a virtual machine.");
		return "time_namespace";
	}
	if (!strcmp(step->cause, "resume")) {
		append(&finding->remedy,
		       "Keep this host from suspending, or time its work with CLOCK_BOOTTIME.");
		return "resume";
	}
	if (ppb.known && !stepper->undone_by)
		append(&finding->reason, " If they follow a true time, %s.",
		       describe_drift(&stepper->drift, ppb.value).text);
	if (!strcmp(step->cause, "kernel"))
		append(&finding->remedy,
		       "Turn off the hypervisor's or RTC driver's own time setting, and let one NTP or PTP daemon slew the clock.");
	else if (!step->process.pid.known)
		append(&finding->remedy,
		       "Look in the time daemon's and the hypervisor's logs, and let one NTP or PTP daemon slew the clock.");
	else
		append(&finding->remedy, ONE_KEEPER);
	return stepper->undone_by ? "undone" : "stepped";
}

static void add_figures(struct finding *finding, const struct step_sum *sum, struct num largest_ns,
			int64_t steps)
{
	finding->weight = MAX(sum->moved_ns[0], sum->moved_ns[1]);
	add_evidence(finding, "delta_ns", largest_ns);
	add_evidence(finding, "steps", NUM(steps));
	add_evidence(finding, "total_ns", NUM(sum->moved_ns[0] - sum->moved_ns[1]));
}

void add_stepper_finding(struct evaluation *evaluation, const struct stepper *stepper,
			 const struct step_terms *terms)
{
	const struct clock_step *step = stepper->largest;
	bool corrects = is_time_daemon(step->process.comm) && !terms->allowed;
	struct finding *finding =
		add_finding(evaluation, RESULT_FAIL, "%s",
			    step->process.pid.known && !corrects ? process_name(&step->process).text
								 : "CLOCK_REALTIME");
	const char *cause;

	key_finding(finding, "%s", stepper_name(step).text);
	tell_steps(finding, stepper, terms);
	if (stepper->undone_by)
		append(&finding->reason, " %s undid it %s later, with a step of %s.",
		       stepper->undone_by->process.comm,
		       show_elapsed(stepper->undone_after_ns).text,
		       show_offset(stepper->undone_by->delta_ns.value).text);
	cause = corrects ? explain_daemon(finding, stepper, terms)
			 : explain_other(finding, stepper);
	add_figures(finding, &stepper->sum, step->delta_ns, stepper->large ?: stepper->sum.steps);
	add_evidence(finding, "pid", step->process.pid);
	add_evidence_text(finding, "cause", cause);
}

void add_sum_finding(struct evaluation *evaluation, const struct steppers *steppers,
		     int64_t limit_ns)
{
	struct finding *finding = add_finding(evaluation, RESULT_FAIL, "CLOCK_REALTIME");
	const struct clock_step *largest = NULL;

	hash_map_for_each(struct stepper, stepper, &steppers->by_name)
		if (!largest || magnitude(stepper->largest->delta_ns.value) >
					magnitude(largest->delta_ns.value))
			largest = stepper->largest;
	add_totals(finding, &steppers->sum);
	append(&finding->reason, ", against a limit of %s. They came from several workloads.",
	       show_duration(limit_ns).text);
	if (largest)
		append(&finding->reason, " The largest was %s, %s.",
		       show_offset(largest->delta_ns.value).text, step_cause(largest).text);
	append(&finding->remedy, ONE_KEEPER);
	add_figures(finding, &steppers->sum, largest ? largest->delta_ns : (struct num){ 0 },
		    steppers->sum.steps);
	add_evidence_text(finding, "cause", "stepped");
}
