// SPDX-License-Identifier: GPL-2.0-only
#include "views/diff/measures.h"

#include "views/table/views.h"

const struct measure cost_measure = { "cost", "cost", "ns", "what bench measured for a clock read",
				      0.2 };
const struct measure failure_measure = {
	"failure", "failure", NULL, "the size of a failure that both runs have, such as a step", 1
};
const struct measure clocksource_measure = { "clocksource", "clocksource" };
const struct measure route_measure = { "route", "route" };
const struct measure verdict_measure = { "verdict", "verdict" };
const struct measure recording_measure = { "recording", "recording" };

static void list_measure(struct hash_map *list, const struct measure *measure)
{
	*(const struct measure **)hash_map_append(list, sizeof(void *)) = measure;
}

void list_measures(struct hash_map *list)
{
	for_each_subject(views)
		for (size_t i = 0; views->measures && views->measures[i]; i++)
			list_measure(list, views->measures[i]);
	for (const struct record_type *const *type = record_types; *type; type++)
		for (size_t i = 0; type_measure(*type, i); i++)
			list_measure(list, type_measure(*type, i));
	list_measure(list, &cost_measure);
	list_measure(list, &failure_measure);
}

const struct measure *measure_named(const char *name)
{
	const struct measure *found = NULL;
	struct hash_map list = { 0 };

	list_measures(&list);
	hash_map_for_each(const struct measure *, measure, &list)
		if (same_text((*measure)->name, name))
			found = *measure;
	hash_map_clear(&list, NULL);
	return found;
}

double threshold_of(const struct thresholds *thresholds, const struct measure *measure)
{
	const double *fraction = hash_map_find(&thresholds->fractions, &measure, sizeof(void *));

	return fraction ? *fraction : measure->threshold;
}

void set_threshold(struct thresholds *thresholds, const struct measure *measure, double fraction)
{
	*(double *)hash_map_get(&thresholds->fractions, &measure, sizeof(void *), sizeof(fraction),
				NULL) = fraction;
}

void thresholds_release(struct thresholds *thresholds)
{
	hash_map_clear(&thresholds->fractions, NULL);
}
