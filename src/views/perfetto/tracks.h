/* SPDX-License-Identifier: GPL-2.0-only */
/* Perfetto's tracks and events, as packets of a trace on standard output. */
#ifndef VIEWS_PERFETTO_TRACKS_H
#define VIEWS_PERFETTO_TRACKS_H

#include "util/base.h"

/* TrackEvent.Type in Perfetto's schema. */
enum event_type {
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	INSTANT = 3,
	COUNTER_VALUE = 4,
};

/* Ids are not 0. A parent of 0 is none; a track with a unit is a counter. */
void write_track(uint64_t id, uint64_t parent, const char *name, const char *unit);

/* Times are CLOCK_BOOTTIME, which is Perfetto's own default. name and detail may be NULL. */
void write_event(uint64_t track, enum event_type type, int64_t time_ns, const char *name,
		 const char *detail);
void write_counter(uint64_t track, int64_t time_ns, double value);

#endif
