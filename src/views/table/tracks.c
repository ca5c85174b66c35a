// SPDX-License-Identifier: GPL-2.0-only
/* A counter for each declared measure: the rate of a sum, or the running total of events. */
#include "views/perfetto/trace.h"
#include "views/table/views.h"

struct measure_track {
	struct counters counters;
	double total;
};

static bool take(struct trace *trace, void *tracks, const struct record *record)
{
	bool summed = record->type->summary == SUMMARY_TOTALS;

	for (size_t i = 0; type_measure(record->type, i); i++) {
		const struct measure *measure = type_measure(record->type, i);
		struct measure_track *track =
			hash_map_get(tracks, &measure, sizeof(void *), sizeof(*track), NULL);
		double amount = (double)measured_in(measure, record);

		if (!track->counters.count) {
			track->counters.first =
				add_track(trace, 0, measure->title, summed ? "/s" : "so far");
			track->counters.count = 1;
		}
		track->total += amount;
		if (summed)
			counters_add(trace, &track->counters, record, &amount);
		else
			write_counter(track->counters.first, record->time_ns, track->total);
	}
	return false;
}

static void finish(struct trace *trace, void *tracks, const struct digest *digest)
{
	hash_map_for_each(struct measure_track, track, tracks)
		counters_close(trace, &track->counters);
}

static void release(void *tracks)
{
	hash_map_clear(tracks, NULL);
}

const struct track_ops table_tracks = { sizeof(struct hash_map), take, finish, release };
