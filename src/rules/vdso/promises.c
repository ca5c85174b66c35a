// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's promise about the vDSO. */
#include <string.h>

#include "record/types/vdso.h"
#include "rules/promise.h"
#include "util/units.h"

/* One can be a race with a switch, or a caller whose stack could not be read. */
#define MIN_FALLBACKS 10

struct fallbacks {
	struct promise promise;
	struct vdso_syscalls *first;
	int64_t count;
};

static void observe_fallbacks(void *context, const struct record *record)
{
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	struct fallbacks *state = context;

	promise_observe(&state->promise, vdso_serves_fast_clocks_rule.name, record);
	if (!calls || strcmp(calls->reason, "unknown") != 0)
		return;
	if (!state->first)
		record_keep(&state->first, record);
	state->count = add_clamped(state->count, calls->count.value);
}

static void check_fallbacks(void *context, struct evaluation *evaluation)
{
	struct fallbacks *state = context;
	/* Without the log, the TSC may have been swapped out and back unseen. */
	bool on_tsc = same_text(evaluation_signal(evaluation, "vdso.clocksource"), "kernel_log");

	if (state->count >= MIN_FALLBACKS)
		note_once(on_tsc ? &state->promise.breach : &state->promise.doubt,
			  "The vDSO fell back to the kernel %s %s, first for %s in %s.",
			  show_counted(state->count, "time").text,
			  on_tsc ? "on the TSC" : "for an unknown reason",
			  call_name(state->first).text, process_name(&state->first->process).text);
	promise_evaluate(&state->promise, evaluation);
}

static void release_fallbacks(void *context)
{
	record_free(((struct fallbacks *)context)->first);
	promise_release(context);
}

const struct rule vdso_serves_fast_clocks_rule = {
	.name = "vdso-serves-fast-clocks",
	.help = "on the TSC, no fast clock falls back to a system call",
	.is_promise = true,
	.selectors = BY_PROCESS,
	.state_size = sizeof(struct fallbacks),
	.observe = observe_fallbacks,
	.evaluate = check_fallbacks,
	.release = release_fallbacks,
};
