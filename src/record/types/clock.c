// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/clock.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "util/units.h"

static const struct field step_fields[] = {
	FIELD(struct clock_step, delta_ns, 0,
	      "how far the clock moved; absent for steps that were missed and cancelled out"),
	FIELD(struct clock_step, error_ns, 0,
	      "how far off `delta_ns` may be; absent when it is exact"),
	FIELD(struct clock_step, cause, REQUIRED,
	      "`clock_settime`, `settimeofday`, `stime`, `adjtimex`, `leap_second`, `resume`, `kernel` or `unknown`"),
	ACTOR_FIELDS(struct clock_step),
	BOOLEAN(struct clock_step, in_time_namespace, 0,
		"true if the process had a time namespace, which does not cover the date"),
};

struct text512 step_cause(const struct clock_step *step)
{
	if (!strcmp(step->cause, "leap_second"))
		return format_text("by the kernel, for a leap second");
	if (!strcmp(step->cause, "resume"))
		return format_text("by the kernel, on resuming from suspend");
	if (!step->process.pid.known)
		return format_text("by something that slowpath could not identify");
	return format_text("by %s through %s", actor_name(&step->process).text,
			   strcmp(step->cause, "kernel") ? step->cause : "a driver");
}

static void describe_step(const struct record *record, FILE *out)
{
	const struct clock_step *step = (const void *)record;

	fprintf(out, "%s %s",
		step->delta_ns.known ? show_offset(step->delta_ns.value).text : "set and set back",
		step_cause(step).text);
}

const struct record_type clock_step_type = {
	.name = "clock.step",
	.help = "A step of CLOCK_REALTIME. A refused call is not a step.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_step, step_fields),
	.summary = SUMMARY_COUNT,
	.noun = "clock step",
	.describe = describe_step,
	.labels = "comm workload cause",
	.metric = "slowpath_clock_steps_total",
	.metric_help = "steps of CLOCK_REALTIME, of any size",
};

static const struct field adjust_fields[] = {
	ACTOR_FIELDS(struct clock_adjust),
	COUNTER(struct clock_adjust, count, REQUIRED, "slowpath_clock_adjustments_total",
		"adjtimex calls that set something"),
	FIELD(struct clock_adjust, frequency_ppb, LATEST, "the latest frequency correction"),
	FIELD(struct clock_adjust, tick_ns, LATEST, "the latest tick length"),
	FIELD(struct clock_adjust, slew_ns, LATEST, "the latest offset to slew away"),
	FIELD(struct clock_adjust, tai_offset_s, LATEST, "the latest TAI offset"),
	FIELD(struct clock_adjust, leap, 0,
	      "`insert`, `delete` or `cancel`, if the pending leap second changed"),
	FIELD(struct clock_adjust, rate_ppb, LATEST,
	      "the rate that the tick and the frequency gave together after its latest call to set either"),
	FIELD(struct clock_adjust, changes, SUM,
	      "the calls that changed the clock's rate or its slew"),
	FIELD(struct clock_adjust, first_change_ns, 0, "when it made the first of those"),
	FIELD(struct clock_adjust, last_change_ns, LATEST, "when it made the last"),
};

struct num adjusted_rate_ppb(const struct clock_adjust *adjust)
{
	/* The tick of adjtimex() is a hundredth of a second on every architecture but Alpha. */
	int64_t tick_ns = MAX(0, MIN(NSEC_PER_SEC, adjust->tick_ns.value));

	if (adjust->rate_ppb.known || !adjust->tick_ns.known)
		return adjust->rate_ppb;
	return NUM(add_clamped(100 * tick_ns - NSEC_PER_SEC, adjust->frequency_ppb.value));
}

static void describe_adjust(const struct record *record, FILE *out)
{
	const struct clock_adjust *adjust = (const void *)record;

	fprintf(out, "%s: %s", actor_name(&adjust->process).text,
		show_counted(adjust->count.value, "adjustment").text);
	if (adjust->changes.known && !adjust->changes.value && adjust->rate_ppb.known)
		fputs(", no change", out);
	if (adjusted_rate_ppb(adjust).known)
		fprintf(out, ", rate %s", show_ppm(adjusted_rate_ppb(adjust).value).text);
	else if (adjust->frequency_ppb.known)
		fprintf(out, ", %s on top of a tick that was not recorded",
			show_ppm(adjust->frequency_ppb.value).text);
	if (adjust->slew_ns.known)
		fprintf(out, ", slew %s", show_offset(adjust->slew_ns.value).text);
	if (adjust->tai_offset_s.known)
		fprintf(out, ", TAI offset %" PRId64 " s", adjust->tai_offset_s.value);
	if (adjust->leap)
		fprintf(out, ", leap second: %s", adjust->leap);
}

const struct record_type clock_adjust_type = {
	.name = "clock.adjust",
	.help = "One process's steering of the clock in an interval. A leap second change is reported at once.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_adjust, adjust_fields),
	.summary = SUMMARY_TOTALS,
	.describe = describe_adjust,
};
