// SPDX-License-Identifier: GPL-2.0-only
/* Counters of clock system calls in a Perfetto trace. */
#include "views/perfetto/trace.h"
#include "views/vdso/views.h"

static bool take(struct trace *trace, void *state, const struct record *record)
{
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	double amounts[CALL_CLASSES] = { 0 };
	struct counters *counters = state;

	if (!calls)
		return false;
	if (!counters->count) {
		counters->first = add_track(trace, 0, "vDSO fallbacks", "calls/s");
		add_track(trace, 0, "clocks outside the vDSO", "calls/s");
		counters->count = CALL_CLASSES;
	}
	amounts[call_class(calls)] = (double)calls->count.value;
	counters_add(trace, counters, record, amounts);
	return true;
}

static void finish(struct trace *trace, void *counters, const struct digest *digest)
{
	counters_close(trace, counters);
}

const struct track_ops vdso_tracks = { sizeof(struct counters), take, finish };
