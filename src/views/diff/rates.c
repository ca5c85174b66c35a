// SPDX-License-Identifier: GPL-2.0-only
#include "views/diff/rates.h"

#include <math.h>

static double rate_of(struct counted counted)
{
	return counted.count / counted.seconds;
}

/* The highest rate that `other` could show if nothing had changed since `base`. */
static double limit_from(struct counted base, struct counted other, double threshold, double least)
{
	double rate = rate_of(base), exposure = 1 / base.seconds + 1 / other.seconds;
	double pooled = (base.count + other.count) / (base.seconds + other.seconds);
	double counting = SIGMAS * sqrt(pooled * exposure);
	/* However uneven the intervals, their noise does not excuse a doubling. */
	double uneven = fmin(SIGMAS * sqrt(base.variance / base.seconds * exposure), rate);

	return rate + fmax(fmax(threshold * rate, least), fmax(counting, uneven));
}

static enum outcome judge(struct counted old, struct counted new, double threshold, double least)
{
	struct counted old_at_most = old, new_at_most = new;

	old_at_most.count += old.unseen;
	new_at_most.count += new.unseen;
	if (rate_of(new) > limit_from(old_at_most, new, threshold, least))
		return OUTCOME_REGRESSION;
	if (rate_of(new_at_most) > limit_from(old, new_at_most, threshold, least))
		return OUTCOME_UNKNOWN;
	return rate_of(old) > limit_from(new_at_most, old, threshold, least) ? OUTCOME_IMPROVEMENT
									     : OUTCOME_SAME;
}

bool same_command_finished(const struct digest *old, const struct digest *new)
{
	return old->header->command && same_text(old->header->command, new->header->command) &&
	       same_text(old->end->stopped_by, "command") &&
	       same_text(new->end->stopped_by, "command");
}

void compare_rates(const struct comparison *comparison, struct change *change, struct counted old,
		   struct counted new, double least)
{
	double threshold = threshold_of(comparison->thresholds, change->measure);
	enum outcome by_count = OUTCOME_REGRESSION;

	change->old = rate_of(old);
	change->new = rate_of(new);
	change->limit = limit_from(old, new, threshold, least);
	change->outcome = judge(old, new, threshold, least);
	change->slight = fmax(change->old, change->new) < least;
	if (change->outcome != OUTCOME_SAME &&
	    same_command_finished(comparison->old, comparison->new)) {
		old.seconds = new.seconds;
		by_count = judge(old, new, threshold, least);
	}
	if (by_count == OUTCOME_SAME ||
	    (by_count == OUTCOME_IMPROVEMENT && change->outcome != OUTCOME_IMPROVEMENT))
		settle(change, OUTCOME_SAME,
		       "The same command ran at a different speed: the total was %s in the old run and %s in the new.",
		       show_figure(old.count).text, show_figure(new.count).text);
	else if (change->outcome == OUTCOME_UNKNOWN || by_count == OUTCOME_UNKNOWN)
		settle(change,
		       change->outcome == OUTCOME_IMPROVEMENT ? OUTCOME_SAME : OUTCOME_UNKNOWN,
		       "Up to %s went unseen in the old run and %s in the new, which could change that.",
		       show_figure(old.unseen).text, show_figure(new.unseen).text);
}
