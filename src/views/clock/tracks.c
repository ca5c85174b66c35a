// SPDX-License-Identifier: GPL-2.0-only
/* In a Perfetto trace, a slice for each clocksource, and counters of the rate and the error. */
#include <stdlib.h>

#include "record/types/clocksource.h"
#include "record/types/sync.h"
#include "views/clock/views.h"
#include "views/perfetto/trace.h"
#include "views/text.h"

struct clock_tracks_state {
	struct host_state source;
	uint64_t rate, error; /* 0 until they are declared */
};

static bool has_source(const struct clock_tracks_state *state)
{
	return hash_map_size(&state->source.records);
}

static void count(struct trace *trace, struct clock_tracks_state *state,
		  const struct record *record)
{
	const struct clock_rate *rate = RECORD_AS(clock_rate, record);
	const struct host_ntp *ntp = RECORD_AS(host_ntp, record);

	if (rate) {
		state->rate = state->rate ?: add_track(trace, 0, "clock rate", "ppm");
		write_counter(state->rate, record->time_ns, (double)worst_rate_ppb(rate) / 1000);
	} else if (ntp && (state->error || is_synchronised(ntp))) {
		state->error = state->error ?: add_track(trace, 0, "clock error bound", "ms");
		write_counter(state->error, record->time_ns,
			      (double)error_bound_ns(ntp) / NSEC_PER_MSEC);
	}
}

static bool take(struct trace *trace, void *context, const struct record *record)
{
	struct clock_tracks_state *state = context;
	bool in_slice = has_source(state);
	const struct clock_source *source;
	uint64_t track;
	char *detail;

	if (record->type == &clock_source_list_type)
		return false;
	source = state_follow(&state->source, &clock_source_type, record);
	count(trace, state, record);
	if (!source)
		return false;
	track = track_named(trace, "clocksource");
	detail = describe_record(record);
	if (in_slice)
		write_event(track, SLICE_END, record->time_ns, NULL, NULL);
	write_event(track, SLICE_BEGIN, record->time_ns, source->name, detail);
	free(detail);
	return true;
}

static void finish(struct trace *trace, void *state, const struct digest *digest)
{
	if (has_source(state))
		write_event(track_named(trace, "clocksource"), SLICE_END, trace_end_ns(digest),
			    NULL, NULL);
}

const struct track_ops clock_tracks = { sizeof(struct clock_tracks_state), take, finish,
					release_clock_state };
