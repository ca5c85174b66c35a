// SPDX-License-Identifier: GPL-2.0-only
/* Whether a failure that both runs have got much worse, by the figures in its evidence. */
#include <math.h>

#include "rules/peak.h"
#include "views/diff/rates.h"
#include "views/vdso/calls.h"

#define MIN_DURATION_CHANGE_NS 1e6

/* A figure in its change's unit, and how much more lost events could add. */
struct figure_value {
	double value, unseen;
};

static double unseen_in(const struct digest *digest, size_t index)
{
	const struct measure *measure = measure_named(figures[index].measure);

	return (double)(measure ? digest_counts(digest, measure)->unseen
				: digest->lost.figures[index]);
}

static struct figure_value read_figure(const struct digest *digest, const struct failure *failure,
				       size_t index)
{
	double value = (double)failure->figures[index].value;
	double lost = unseen_in(digest, index);

	switch (figures[index].kind) {
	case FIGURE_TIME:
		return (struct figure_value){ value / (double)digest->duration_ns };
	case FIGURE_PPM:
		return (struct figure_value){ value / SHARE_WHOLE };
	case FIGURE_PPB:
		return (struct figure_value){ value / 1000 };
	case FIGURE_CALL_RATE:
		return (struct figure_value){ value,
					      lost / fmin(digest_seconds(digest), PEAK_SECONDS) };
	case FIGURE_DURATION:
		return (struct figure_value){ value, lost ? INFINITY : 0 };
	default:
		return (struct figure_value){ value, lost };
	}
}

static const char *unit_of(enum figure_kind kind)
{
	static const char *const units[] = {
		[FIGURE_DURATION] = "ns",
		[FIGURE_AMOUNT] = "count",
		[FIGURE_EVENTS] = "per_second",
		[FIGURE_TIME] = "share",
		[FIGURE_CALL_RATE] = "per_second",
		[FIGURE_PPM] = "share",
		[FIGURE_PPB] = "ppm",
	};

	return units[kind];
}

static double limit_from(const struct thresholds *thresholds, enum figure_kind kind, double base)
{
	double allowance = threshold_of(thresholds, &failure_measure) * base;

	switch (kind) {
	case FIGURE_DURATION:
		return base + fmax(allowance, MIN_DURATION_CHANGE_NS);
	case FIGURE_TIME:
	case FIGURE_PPM:
		return base + fmax(allowance, MIN_SHARE_CHANGE);
	case FIGURE_CALL_RATE:
		return base + fmax(fmax(allowance,
					threshold_of(thresholds, &call_measures[FALLBACKS]) * base),
				   thresholds->min_rate);
	default:
		return base + allowance;
	}
}

static void compare_sizes(const struct thresholds *thresholds, struct change *change,
			  enum figure_kind kind, struct figure_value old, struct figure_value new)
{
	change->old = old.value;
	change->new = new.value;
	change->limit = limit_from(thresholds, kind, old.value);
	/* That a lost event was a step at all, and a far larger one, is too slim an excuse. */
	if (new.value >
	    limit_from(thresholds, kind, old.value + (isinf(old.unseen) ? 0 : old.unseen)))
		change->outcome = OUTCOME_REGRESSION;
	else if (new.value + new.unseen > change->limit)
		settle(change, OUTCOME_UNKNOWN, "Events went unseen, which could change that.");
	else if (old.value > limit_from(thresholds, kind, new.value + new.unseen))
		change->outcome = OUTCOME_IMPROVEMENT;
}

static struct counted counted_in(const struct digest *digest, struct figure_value reading)
{
	return (struct counted){ reading.value, digest_seconds(digest), reading.unseen };
}

static bool is_peak(enum figure_kind kind)
{
	return kind == FIGURE_CALL_RATE || kind == FIGURE_PPM;
}

/* A peak adds nothing if the whole run's rate has regressed, or the same work was done sooner. */
static bool rate_tells_all(const struct comparison *comparison, const struct change *rate)
{
	return rate && (rate->outcome == OUTCOME_REGRESSION ||
			(same_command_finished(comparison->old, comparison->new) &&
			 rate->outcome == OUTCOME_SAME));
}

static void compare_figure(struct comparison *comparison, const struct failure *old,
			   const struct failure *new, size_t index)
{
	struct figure_value before = read_figure(comparison->old, old, index);
	struct figure_value now = read_figure(comparison->new, new, index);
	const struct figure *figure = &figures[index];
	struct change *change =
		add_change(comparison, &failure_measure, "%s, %s", new->key, figure->title);

	change->unit = unit_of(figure->kind);
	change->slight = true;
	if (!new->figures[index].known) {
		change->old = figure->kind == FIGURE_EVENTS ? NAN : before.value;
		settle(change, OUTCOME_UNKNOWN,
		       "It fails in both runs, and the new one did not measure this.");
	} else if (figure->kind == FIGURE_EVENTS) {
		compare_rates(comparison, change, counted_in(comparison->old, before),
			      counted_in(comparison->new, now),
			      MIN_FURTHER_EVENTS / digest_seconds(comparison->new));
		change->slight = true;
	} else {
		compare_sizes(comparison->thresholds, change, figure->kind, before, now);
	}
	if (change->outcome == OUTCOME_REGRESSION)
		settle(change, OUTCOME_REGRESSION, "It fails in both runs, and got worse. %s",
		       new->verdict->reason);
	if (change->outcome < OUTCOME_WARNING && only_warns(new->verdict))
		change->outcome = OUTCOME_WARNING;
}

void compare_figures(struct comparison *comparison, const struct failure *old,
		     const struct failure *new, const struct change *rate)
{
	/* Another cause has other evidence. */
	bool same_cause = same_text(old->cause.text, new->cause.text);

	for (size_t i = 0; i < FIGURES; i++)
		if (old->figures[i].known && (new->figures[i].known || same_cause) &&
		    !(is_peak(figures[i].kind) && rate_tells_all(comparison, rate)))
			compare_figure(comparison, old, new, i);
}
