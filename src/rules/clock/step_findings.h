/* SPDX-License-Identifier: GPL-2.0-only */
/* What a workload's steps say about the clock, and what to do about it. */
#ifndef RULES_CLOCK_STEP_FINDINGS_H
#define RULES_CLOCK_STEP_FINDINGS_H

#include "rules/clock/steppers.h"
#include "rules/rule.h"

struct step_terms {
	int64_t limit_ns;
	const char *allowed; /* the names that may step, if this stepper is not among them */
	int64_t set_ppb;     /* the rate that the kernel is set to */
};

void add_stepper_finding(struct evaluation *evaluation, const struct stepper *stepper,
			 const struct step_terms *terms);

/* For small steps that pass the limit only when all workloads' are added up. */
void add_sum_finding(struct evaluation *evaluation, const struct steppers *steppers,
		     int64_t limit_ns);

#endif
