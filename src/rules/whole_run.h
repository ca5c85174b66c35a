/* SPDX-License-Identifier: GPL-2.0-only */
/* What a run as a whole must show before any of its passes is earned. */
#ifndef RULES_WHOLE_RUN_H
#define RULES_WHOLE_RUN_H

#include "rules/rule.h"

/* What the engine notes of a run. */
struct coverage {
	bool process_seen, interface_seen;
	struct filter_match *match;
};

void coverage_observe(struct coverage *coverage, const struct record *record);

/* The options of the run that narrowed what this rule saw, as they are typed. */
struct text512 filter_of_rule(const struct header *header, const struct rule *rule);

/*
 * Make unknown the passes of a run that was cut short or stopped early, or whose filter matched
 * nothing. Where no rule's finding tells of that, or of a run that judged nothing, add one.
 */
void check_whole_run(struct evaluation *evaluation);

#endif
