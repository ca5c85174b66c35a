/* SPDX-License-Identifier: GPL-2.0-only */
/* The views of the clock: its source, its steps, its rate and its error. */
#ifndef VIEWS_CLOCK_VIEWS_H
#define VIEWS_CLOCK_VIEWS_H

#include "views/digest/digest.h"

extern const struct subject_views clock_views;
extern const struct track_ops clock_tracks;

/* Takes what starts with a struct host_state, in which each of these views follows the clocksource.
 */
void release_clock_state(void *state);

void print_clock_lanes(struct timeline *timeline);
void add_clock_json(struct json_object *report, const struct digest *digest);
void add_clock_pane(struct hash_map *panes, const struct header *header);

#endif
