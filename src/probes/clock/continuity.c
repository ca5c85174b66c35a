// SPDX-License-Identifier: GPL-2.0-only
/* Across each clocksource switch, compare monotonic time with the TSC. */
#include "probes/clock/clock.h"
#include "record/types/promise.h"

void continuity_flush(struct probe_run *run)
{
	struct clock_state *state = run->state;
	struct pace_mark from = state->continuity.mark, to = mark_pace();
	unsigned int changes = state->switches.changes,
		     switches = changes - state->continuity.changes;
	struct pace pace;

	state->continuity = (struct continuity_state){ to, changes };
	if (!from.cycles || !switches || !counter_is_trusted() || !measure_pace(&from, &to, &pace))
		return;
	/* A switch during the calibration would have spoilt it. */
	switches_poll(run);
	if (state->switches.changes == changes) {
		struct clock_continuity record = {
			.switches = NUM(switches),
			.elapsed_ns = NUM(pace.elapsed_ns),
			.drift_ns = NUM(pace.drift_ns),
			.tolerance_ns = NUM(pace.tolerance_ns),
		};

		probe_emit(run, &clock_continuity_type, &record.record);
	}
}
