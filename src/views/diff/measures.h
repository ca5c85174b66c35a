/* SPDX-License-Identifier: GPL-2.0-only */
/* Every measure that has a threshold, and the thresholds that the user set. */
#ifndef VIEWS_DIFF_MEASURES_H
#define VIEWS_DIFF_MEASURES_H

#include "record/views.h"
#include "util/hash_map.h"

#define MIN_SHARE_CHANGE 0.05
#define MIN_FURTHER_EVENTS 4
#define DEFAULT_MIN_RATE 100

/* Those that belong to no subject. */
extern const struct measure cost_measure, failure_measure, clocksource_measure, route_measure,
	verdict_measure, recording_measure;

struct thresholds {
	struct hash_map
		fractions; /* of the old figure, by measure; the others have their defaults */
	double min_rate;   /* clock system calls a second */
};

/* Fill a list of const struct measure *, in the order of the help. */
void list_measures(struct hash_map *list);
/* NULL if there is none with a threshold, or the name is NULL. */
const struct measure *measure_named(const char *name);

double threshold_of(const struct thresholds *thresholds, const struct measure *measure);
void set_threshold(struct thresholds *thresholds, const struct measure *measure, double fraction);
void thresholds_release(struct thresholds *thresholds);

#endif
