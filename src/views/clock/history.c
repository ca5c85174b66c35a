// SPDX-License-Identifier: GPL-2.0-only
#include "views/clock/history.h"

#include "record/types/clock.h"
#include "record/types/clocksource.h"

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

void clock_history_add(struct clock_history *clock, struct host_state *state, int64_t now_ns,
		       const struct record *record)
{
	const struct clock_source *source = state_follow(state, &clock_source_type, record);
	const struct clock_step *step = RECORD_AS(clock_step, record);

	if (step)
		note_step(clock, now_ns, step);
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
}
