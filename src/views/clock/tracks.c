// SPDX-License-Identifier: GPL-2.0-only
/* A slice for each clocksource in a Perfetto trace. */
#include <stdlib.h>

#include "record/types/clocksource.h"
#include "views/clock/views.h"
#include "views/perfetto/trace.h"
#include "views/text.h"

static bool has_source(const struct host_state *state)
{
	return hash_map_size(&state->records);
}

static bool take(struct trace *trace, void *state, const struct record *record)
{
	bool in_slice = has_source(state);
	const struct clock_source *source;
	uint64_t track;
	char *detail;

	if (record->type == &clock_source_list_type)
		return false;
	source = state_follow(state, &clock_source_type, record);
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

const struct track_ops clock_tracks = { sizeof(struct host_state), take, finish,
					release_clock_state };
