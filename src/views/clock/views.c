// SPDX-License-Identifier: GPL-2.0-only
#include "views/clock/views.h"

#include "record/types/sync.h"

/* The history is the digest's own, since every description of a run names its clocksource. */
static bool add(void *state, struct digest *digest, const struct record *record)
{
	clock_history_add(&digest->clock, state, time_in_run(digest->header, record), record);
	return (record->type == &clock_rate_type || record->type == &host_ntp_type) &&
	       record_number(record, "minor").value;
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
	.add_json = add_clock_json,
	.tracks = &clock_tracks,
	.signals = (const char *const[]){ "clock.switches", NULL },
	.add_panes = add_clock_pane,
};
