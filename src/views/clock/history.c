// SPDX-License-Identifier: GPL-2.0-only
#include "views/clock/history.h"

#include "record/types/clock.h"
#include "record/types/clocksource.h"
#include "record/types/sync.h"

static void close_period(struct clock_history *clock, int64_t now_ns)
{
	if (clock->latest.slow && now_ns > clock->latest.from_ns)
		series_add(&clock->slow_ns, (struct span){ clock->latest.from_ns, now_ns },
			   (double)(now_ns - clock->latest.from_ns));
}

static void note_source(struct clock_history *clock, int64_t now_ns, const char *name,
			struct num readable)
{
	close_period(clock, now_ns);
	clock->latest = (struct source_period){ now_ns, short_name(name),
						readable.known && !readable.value };
	if (clock->latest.slow)
		clock->slowest = clock->latest;
	if (clock->periods < SOURCES_KEPT)
		clock->first[clock->periods] = clock->latest;
	clock->periods++;
}

static void note_step(struct clock_history *clock, int64_t now_ns, const struct clock_step *step)
{
	series_add(&clock->steps, (struct span){ now_ns, now_ns }, 1);
	if (magnitude(step->delta_ns.value) > clock->largest_step_ns)
		clock->largest_step_ns = magnitude(step->delta_ns.value);
}

static void hold_rate(struct clock_history *clock, int64_t until_ns)
{
	if (until_ns <= clock->rate_until_ns)
		return;
	if (clock->bent)
		series_add(&clock->bent_ns, (struct span){ clock->rate_until_ns, until_ns },
			   (double)(until_ns - clock->rate_until_ns));
	clock->rate_until_ns = until_ns;
}

static void note_rate(struct clock_history *clock, int64_t now_ns, const struct clock_rate *rate)
{
	hold_rate(clock, subtract_clamped(now_ns, magnitude(rate->span_ns.value)));
	clock->bent = rate_exceeds(rate, USUAL_RATE_PPB);
	if (clock->worst_rate_ppb.known &&
	    magnitude(worst_rate_ppb(rate)) <= magnitude(clock->worst_rate_ppb.value))
		return;
	clock->worst_rate_ppb = NUM(worst_rate_ppb(rate));
	clock->worst_setter =
		rate->process.comm ? short_name(rate->process.comm) : (struct text64){ "" };
}

static void note_ntp(struct clock_history *clock, const struct host_ntp *ntp)
{
	clock->synchronised = NUM(is_synchronised(ntp));
	if (is_synchronised(ntp) && error_bound_ns(ntp) >= clock->worst_error_ns.value)
		clock->worst_error_ns = NUM(error_bound_ns(ntp));
}

void clock_history_add(struct clock_history *clock, struct host_state *state, int64_t now_ns,
		       const struct record *record)
{
	const struct clock_source *source = state_follow(state, &clock_source_type, record);
	const struct clock_step *step = RECORD_AS(clock_step, record);

	if (step)
		note_step(clock, now_ns, step);
	if (record->type == &clock_rate_type)
		note_rate(clock, now_ns, (const void *)record);
	if (record->type == &host_ntp_type)
		note_ntp(clock, (const void *)record);
	if (!source)
		return;
	/* The state found at start holds from the header, and may be given again later on. */
	if (record->type == &clock_source_change_type)
		note_source(clock, now_ns, source->name, source->vdso);
	else if (!same_text(short_name(source->name).text, clock->latest.name.text))
		note_source(clock, clock->periods ? now_ns : 0, source->name, source->vdso);
}

void clock_history_finish(struct clock_history *clock, int64_t duration_ns)
{
	close_period(clock, duration_ns);
	hold_rate(clock, duration_ns);
}
