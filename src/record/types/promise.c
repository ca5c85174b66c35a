// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/promise.h"

#include "util/units.h"

static const struct field trial_fields[] = {
	FIELD(struct promise_trial, rule, REQUIRED | KEY, "the rule that judges it"),
	FIELD(struct promise_trial, trial, REQUIRED | KEY, "what was measured"),
	FIELD(struct promise_trial, unit, 0, "`ns`, or absent for a count"),
	FIELD(struct promise_trial, value, 0, "the measurement"),
	FIELD(struct promise_trial, min, 0, "the lowest value that keeps the promise"),
	FIELD(struct promise_trial, max, 0, "the highest value that keeps the promise"),
	FIELD(struct promise_trial, unmeasured, 0, "why the trial gave no value"),
	FIELD(struct promise_trial, remedy, 0, "what to change so that the trial gives a value"),
	FIELD(struct promise_trial, inapplicable, 0, "why the promise does not apply here"),
};

const struct record_type promise_trial_type = {
	.name = "promise.trial",
	.help = "One measurement by `slowpath verify`, with the bounds that the kernel promises.",
	RECORD_LAYOUT(struct promise_trial, trial_fields),
};

static const struct field continuity_fields[] = {
	FIELD(struct clock_continuity, switches, REQUIRED, "clocksource switches in the interval"),
	FIELD(struct clock_continuity, elapsed_ns, REQUIRED, "the interval's length by the TSC"),
	FIELD(struct clock_continuity, drift_ns, REQUIRED,
	      "how far CLOCK_MONOTONIC_RAW gained on the TSC"),
	FIELD(struct clock_continuity, tolerance_ns, REQUIRED, "the drift that is to be expected"),
};

static void describe_continuity(const struct record *record, FILE *out)
{
	const struct clock_continuity *pace = (const void *)record;

	if (magnitude(pace->drift_ns.value) > pace->tolerance_ns.value)
		fprintf(out, "monotonic time moved %s against the TSC across a clocksource switch",
			show_offset(pace->drift_ns.value).text);
}

const struct record_type clock_continuity_type = {
	.name = "clock.continuity",
	.help = "Monotonic time against the TSC, over an interval with a clocksource switch. Not given once the kernel distrusts the TSC.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_continuity, continuity_fields),
	.describe = describe_continuity,
};

#define EVIDENCE(member, help) COUNTER(struct napi_promises, member, 0, NULL, help)

static const struct field napi_fields[] = {
	QUEUE_FIELDS(struct napi_promises, REQUIRED),
	EVIDENCE(holds_kept,
		 "busy polls that found packets held for longer than the deferral timer"),
	EVIDENCE(holds_broken,
		 "suspensions ended by the deferral timer, though no poll had set it"),
	EVIDENCE(resumes_prompt, "resumptions followed by a poll before any timer could fire"),
	EVIDENCE(resumes_late, "resumptions with no poll until a distant timer was nearly due"),
	EVIDENCE(timers_bounded, "safety timers set within the timeout"),
	EVIDENCE(timers_overlong, "safety timers set over 100 ms past the timeout"),
	EVIDENCE(timeouts_delayed, "safety timers that fired over 500 ms after they were due"),
};

const struct record_type napi_promises_type = {
	.name = "napi.promises",
	.help = "What an interval's traffic showed of the kernel's promises about IRQ suspension. Most events show nothing either way.",
	.probe = "napi",
	RECORD_LAYOUT(struct napi_promises, napi_fields),
	.scope = SCOPE_INTERFACE,
};
