// SPDX-License-Identifier: GPL-2.0-only
/* What bench measured. */
#include <math.h>
#include <string.h>

#include "views/diff/compare.h"

/* The cheapest reads move by this much with the alignment of their code. */
#define MIN_CHANGE_NS 3

static double in_ns(struct num ps)
{
	return ps.known ? (double)ps.value / 1000 : NAN;
}

/* Past the threshold, and so far that the two runs' spreads do not meet. */
static double limit_from(const struct cost *base, const struct cost *other, double threshold)
{
	double median = in_ns(base->median_ps);

	return fmax(median + fmax(threshold * median, MIN_CHANGE_NS),
		    in_ns(base->p90_ps) + in_ns(other->median_ps) - in_ns(other->p10_ps));
}

static const char *route_of(const struct bench_clock *cost)
{
	return cost->enters_kernel.value ? "kernel" : "user space";
}

static void compare_route(struct comparison *comparison, const struct bench_clock *old,
			  const struct bench_clock *new)
{
	struct change *change;

	if (!old->enters_kernel.known || !new->enters_kernel.known ||
	    old->enters_kernel.value == new->enters_kernel.value)
		return;
	change = add_change(comparison, &route_measure, "%s", cost_name(old).text);
	set_states(change, route_of(old), route_of(new));
	change->outcome = new->enters_kernel.value ? OUTCOME_REGRESSION : OUTCOME_IMPROVEMENT;
}

static void compare_cost(struct comparison *comparison, const struct bench_clock *old,
			 const struct bench_clock *new)
{
	struct change *change = add_change(comparison, &cost_measure, "%s", cost_name(old).text);
	double threshold = threshold_of(comparison->thresholds, &cost_measure);

	change->old = in_ns(old->hot.median_ps);
	change->overall = !old->enters_kernel.value && !old->time_namespace.value;
	if (!new || !new->hot.median_ps.known) {
		settle(change, OUTCOME_UNKNOWN, "The new run did not measure it.");
		return;
	}
	change->new = in_ns(new->hot.median_ps);
	change->limit = limit_from(&old->hot, &new->hot, threshold);
	if (change->new > change->limit)
		change->outcome = OUTCOME_REGRESSION;
	else if (change->old > limit_from(&new->hot, &old->hot, threshold))
		change->outcome = OUTCOME_IMPROVEMENT;
}

static const char *processor_of(const struct digest *digest)
{
	return digest->bench_host && digest->bench_host->emulated.value ? "emulated" : "real";
}

void compare_costs(struct comparison *comparison)
{
	const char *old_cpu = processor_of(comparison->old),
		   *new_cpu = processor_of(comparison->new);
	bool timed = !strcmp(old_cpu, "real") && !strcmp(new_cpu, "real");

	if (!timed) {
		struct change *change = add_change(comparison, &recording_measure, "CPU");

		set_states(change, old_cpu, new_cpu);
		settle(change, OUTCOME_UNKNOWN,
		       "Emulated times say nothing about hardware, so only the routes are compared.");
	}
	hash_map_for_each(struct bench_clock *, old, &comparison->old->costs) {
		struct text512 name = cost_name(*old);
		struct bench_clock **new =
			hash_map_find(&comparison->new->costs, name.text, strlen(name.text));

		if (new)
			compare_route(comparison, *old, *new);
		if (timed)
			compare_cost(comparison, *old, new ? *new : NULL);
	}
}
