// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's promise about clocksource switches. */
#include "record/types/clock.h"
#include "rules/promise.h"
#include "util/units.h"

/* A CPU that stalls in the middle of a switch loses time, but not every time. */
#define MIN_LAGS 3

struct continuity_promise {
	struct promise promise;
	int64_t lags;
};

static void observe_continuity(void *context, const struct record *record)
{
	const struct clock_continuity *pace = RECORD_AS(clock_continuity, record);
	struct continuity_promise *state = context;
	struct promise *promise = &state->promise;

	promise_observe(promise, clock_continuous_rule.name, record);
	if (!pace)
		return;
	if (magnitude(pace->drift_ns.value) <= pace->tolerance_ns.value) {
		promise->times_kept++;
	} else if (pace->drift_ns.value > 0) {
		note_once(&promise->breach,
			  "Monotonic time jumped %s ahead of the TSC across a clocksource switch.",
			  show_duration(pace->drift_ns.value).text);
	} else {
		state->lags++;
		note_once(
			&promise->doubt,
			"Monotonic time fell %s behind the TSC across a clocksource switch, which a starved CPU can also cause.",
			show_duration(magnitude(pace->drift_ns.value)).text);
	}
}

static void check_continuity(void *context, struct evaluation *evaluation)
{
	struct continuity_promise *state = context;

	if (state->lags >= MIN_LAGS && !state->promise.times_kept && !state->promise.trials_kept)
		note_once(
			&state->promise.breach,
			"Monotonic time fell behind the TSC in all %s intervals with a clocksource switch.",
			show_count(state->lags).text);
	promise_evaluate(&state->promise, evaluation);
}

const struct rule clock_continuous_rule = {
	.name = "clock-continuous",
	.help = "across a clocksource switch, monotonic time keeps pace with the TSC",
	.is_promise = true,
	.state_size = sizeof(struct continuity_promise),
	.observe = observe_continuity,
	.evaluate = check_continuity,
	.release = promise_release,
};
