// SPDX-License-Identifier: GPL-2.0-only
/*
 * The clock's rate, measured from one mark to the next. The calls seen in between say who set it,
 * and show a rate that was set and put back too soon to move the mean.
 */
#include <math.h>
#include <sys/param.h>

#include "host/clock.h"
#include "probes/clock/clock.h"

/* Below this, a new rate gets a record but no line of text. */
#define NOTABLE_PPB 100000
/* The kernel applies the last of a slew in the second after it stops showing. */
#define SLEW_TAIL_NS (3 * NSEC_PER_SEC)

static struct rate *rate_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->rate;
}

static void keep_actor(struct clock_adjust **kept, const struct clock_adjust *adjust)
{
	if (!adjust) {
		record_free(*kept);
		*kept = NULL;
	} else if (!*kept || (*kept)->process.pid.value != adjust->process.pid.value ||
		   (*kept)->process.started_ns.value != adjust->process.started_ns.value) {
		record_keep(kept, &adjust->record);
	}
}

static void run_until(struct rate *rate, int64_t time_ns)
{
	if (time_ns <= rate->set_since_ns)
		return;
	rate->moved_ns +=
		fabs((double)rate->set_ppb * (double)(time_ns - rate->set_since_ns)) / 1e9;
	rate->set_since_ns = time_ns;
}

static void start_span(struct rate *rate, const struct rate_mark *mark)
{
	rate->mark = *mark;
	rate->set_since_ns = host_clock_ns(CLOCK_BOOTTIME);
	rate->moved_ns = 0;
	rate->changed = rate->estimated = false;
	rate->peak_ppb = rate->set_ppb;
	keep_actor(&rate->peak_setter, rate->setter);
}

void rate_note_setting(struct probe_run *run, const struct clock_adjust *setter, int64_t time_ns)
{
	struct rate *rate = rate_of(run);

	run_until(rate, time_ns);
	rate->set_ppb = setter->rate_ppb.value;
	rate->changed = true;
	keep_actor(&rate->setter, setter);
	if (magnitude(rate->set_ppb) >= magnitude(rate->peak_ppb)) {
		rate->peak_ppb = rate->set_ppb;
		keep_actor(&rate->peak_setter, setter);
	}
}

void rate_note_slew(struct probe_run *run, const struct clock_adjust *slewer, bool by_pll)
{
	struct rate *rate = rate_of(run);

	keep_actor(&rate->slewers[by_pll], slewer);
	rate->slewed_by_pll = by_pll;
	rate->slewing_ns = host_clock_ns(CLOCK_BOOTTIME);
}

void rate_note_step(struct probe_run *run, const struct clock_step *step)
{
	struct rate *rate = rate_of(run);

	if (is_time_daemon(step->process.comm))
		rate->stepped_ns = 0;
	else if (step->process.comm)
		rate->stepped_ns = add_clamped(rate->stepped_ns, step->delta_ns.value);
}

void rate_note_estimate(struct probe_run *run)
{
	rate_of(run)->lead_at_estimate_ns = mark_clocks().lead_ns;
	rate_of(run)->estimated = true;
}

static void name_setter(struct probe_run *run, struct clock_rate *record)
{
	struct clock_state *clock = run->state;
	struct rate *rate = &clock->rate;
	const struct clock_adjust *setter = rate->peak_setter;
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME);

	if (record->slew_ns.value)
		rate->slewing_ns = now_ns;
	if (same_text(record->cause, "unknown") && rate->slewers[rate->slewed_by_pll] &&
	    now_ns - rate->slewing_ns < SLEW_TAIL_NS)
		record->cause = rate->slewed_by_pll ? "pll" : "slew";
	if (record->peak_ppb.value && worst_rate_ppb(record) == record->peak_ppb.value &&
	    (!same_text(record->cause, "slew") ||
	     magnitude(record->peak_ppb.value) > KERNEL_SLEW_PPB))
		record->cause = magnitude(record->peak_ppb.value) > KERNEL_SLEW_PPB ||
						same_text(record->cause, "tick")
					? "tick"
					: "frequency";
	if (same_text(record->cause, "pll") || same_text(record->cause, "slew"))
		setter = rate->slewers[same_text(record->cause, "pll")];
	if (!record->cause || same_text(record->cause, "unknown"))
		return;
	if (setter)
		record->process = setter->process;
	else
		infer_setter(record, &clock->daemons.running);
}

/* A daemon's estimate, if it gives one, stops at 16 s. The steps that it is undoing tell more. */
static void count_down_steps(struct rate *rate, struct clock_rate *record,
			     const struct rate_mark *mark)
{
	int64_t gained_ns = mark->lead_ns - rate->mark.lead_ns;

	if ((rate->stepped_ns < 0) == (gained_ns < 0))
		return;
	if (magnitude(gained_ns) >= magnitude(rate->stepped_ns) ||
	    (!mark->state.error &&
	     mark->state.timex.esterror * NSEC_PER_USEC < NO_ERROR_BOUND_NS)) {
		rate->stepped_ns = 0;
		return;
	}
	rate->stepped_ns += gained_ns;
	if (!record->remaining_ns.known && is_time_daemon(record->process.comm) &&
	    (magnitude(rate->stepped_ns) >= NO_ERROR_BOUND_NS ||
	     hides_its_offset(record->process.comm)))
		record->remaining_ns = NUM(magnitude(rate->stepped_ns));
}

static bool differs(const struct clock_rate *record, const struct clock_rate *reported)
{
	return magnitude(record->rate_ppb.value - reported->rate_ppb.value) >
		       MIN(record->error_ppb.value, reported->error_ppb.value) ||
	       record->process.pid.value != reported->process.pid.value || record->peak_ppb.known ||
	       reported->peak_ppb.known || record->slew_ns.value != reported->slew_ns.value ||
	       record->remaining_ns.known != reported->remaining_ns.known ||
	       record->remaining_ns.value != reported->remaining_ns.value;
}

static void report(struct probe_run *run, struct clock_rate *record)
{
	struct rate *rate = rate_of(run);
	int64_t worst_ppb = worst_rate_ppb(record);
	int64_t least_ppb = NOTABLE_PPB + record->error_ppb.value + magnitude(rate->shown_ppb) / 2;

	if (rate->reported && !differs(record, rate->reported))
		return;
	if (rate->reported && magnitude(worst_ppb - rate->shown_ppb) < least_ppb)
		record->minor = NUM(true);
	else
		rate->shown_ppb = worst_ppb;
	probe_emit(run, &clock_rate_type, &record->record);
	record_keep(&rate->reported, &record->record);
}

void rate_report(struct probe_run *run, const struct rate_mark *mark)
{
	struct clock_state *clock = run->state;
	struct rate *rate = &clock->rate;
	struct clock_rate record = rate_between(&rate->mark, mark, rate->changed);

	run_until(rate, host_clock_ns(CLOCK_BOOTTIME));
	if (rate->changed) {
		record.peak_ppb = NUM(rate->peak_ppb);
		record.moved_ns = NUM(llround(rate->moved_ns));
	} else if (record.set_ppb.known && record.set_ppb.value != rate->set_ppb) {
		/* A call went unseen. */
		rate->set_ppb = record.set_ppb.value;
		keep_actor(&rate->setter, NULL);
		keep_actor(&rate->peak_setter, NULL);
	}
	name_setter(run, &record);
	if (!rate->estimated && mark->state.timex.esterror != rate->mark.state.timex.esterror)
		rate->lead_at_estimate_ns = mark->lead_ns;
	estimate_remainder(&record, &mark->state, &clock->daemons.running,
			   mark->lead_ns - rate->lead_at_estimate_ns);
	count_down_steps(rate, &record, mark);
	report(run, &record);
	start_span(rate, mark);
}

void rate_start(struct probe_run *run, const struct rate_mark *mark)
{
	struct rate *rate = rate_of(run);

	rate->set_ppb = mark->state.error ? 0 : set_rate_ppb(&mark->state.timex);
	rate->lead_at_estimate_ns = mark->lead_ns;
	start_span(rate, mark);
}

void rate_release(struct rate *rate)
{
	record_free(rate->setter);
	record_free(rate->peak_setter);
	record_free(rate->slewers[0]);
	record_free(rate->slewers[1]);
	record_free(rate->reported);
}
