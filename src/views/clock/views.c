// SPDX-License-Identifier: GPL-2.0-only
#include "views/clock/views.h"

/* The history is the digest's own, since every description of a run names its clocksource. */
static bool add(void *state, struct digest *digest, const struct record *record)
{
	clock_history_add(&digest->clock, state, time_in_run(digest->header, record), record);
	return false;
}

static void finish(void *state, struct digest *digest)
{
	clock_history_finish(&digest->clock, digest->duration_ns);
}

void release_clock_state(void *state)
{
	state_release(state);
}

const struct subject_views clock_views = {
	.totals_size = sizeof(struct host_state),
	.add = add,
	.finish = finish,
	.release = release_clock_state,
	.print_lanes = print_clock_lanes,
	.tracks = &clock_tracks,
	.signals = (const char *const[]){ "clock.switches", NULL },
	.add_panes = add_clocksource_pane,
};
