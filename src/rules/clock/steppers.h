/* SPDX-License-Identifier: GPL-2.0-only */
/* Steps added up by workload, and matched with the steps that undid them. */
#ifndef RULES_CLOCK_STEPPERS_H
#define RULES_CLOCK_STEPPERS_H

#include "rules/clock/drift.h"
#include "util/hash_map.h"

/*
 * Small steps forward and back, each way apart. The sums drain as fast as the kernel could have
 * slewed them, so the verdict does not depend on the length of the run.
 */
struct step_sum {
	int64_t latest_ns, pending_ns[2];
	int64_t steps, moved_ns[2];
	bool over_limit;
};

struct stepper {
	struct clock_step *largest;
	struct clock_step *undone_by; /* a time daemon's latest step that undid these; or NULL */
	int64_t undone_after_ns;
	int64_t large, net_ns, owed_ns;
	bool large_both_ways;
	struct step_sum sum;
	struct drift drift;
};

/* Starts zeroed. */
struct steppers {
	struct hash_map by_name; /* a cron job has a new pid each time */
	struct stepper *latest;
	struct step_sum sum;
	int64_t owed_ns; /* the steps that no time daemon made, since one last stepped */
};

bool stepped_by_kernel(const struct clock_step *step);
bool stepper_is_unseen(const struct clock_step *step);
struct text512 stepper_name(const struct clock_step *step);

/* `large` is whether the step breaks the rule by itself. */
void steppers_add(struct steppers *steppers, const struct clock_step *step, bool large,
		  int64_t limit_ns);

/* Whether a time daemon's step undoes those of a stepper that fails. If so, it is noted there. */
bool steppers_undo(struct steppers *steppers, const struct clock_step *step, int64_t limit_ns);

static inline bool stepper_fails(const struct stepper *stepper)
{
	return stepper->large || stepper->sum.over_limit;
}

void steppers_release(struct steppers *steppers);

#endif
