/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rules about the kernel's promises share: trials from verify, and passing evidence. */
#ifndef RULES_PROMISE_H
#define RULES_PROMISE_H

#include "record/types/promise.h"
#include "rules/rule.h"

/* The first member of such a rule's state. */
struct promise {
	int64_t trials_kept, trials_broken;
	struct promise_trial *broken, *unmeasured, *inapplicable; /* the first of each */

	/* From the probes: how often the promise was seen kept, and sentences against it. */
	int64_t times_kept;
	char *breach, *doubt;
};

/* Take the record if it is a trial for this rule. */
void promise_observe(struct promise *promise, const char *rule, const struct record *record);

/* Keep the first sentence given. */
PRINTF(2, 3) void note_once(char **sentence, const char *format, ...);

/* These two suit a struct rule as they are. */
void promise_evaluate(void *promise, struct evaluation *evaluation);
void promise_release(void *promise);

/* For a pass that rests on the probes alone, which this signal's losses put in doubt. */
void promise_evaluate_lossy(struct promise *promise, struct evaluation *evaluation,
			    const char *signal);

/* Defines SYMBOL, a rule that only trials can judge. */
#define TRIAL_RULE(symbol, observer, rule_name, rule_help)                 \
	static void observer(void *promise, const struct record *record)   \
	{                                                                  \
		promise_observe(promise, rule_name, record);               \
	}                                                                  \
	const struct rule symbol = { .name = (rule_name),                  \
				     .help = (rule_help),                  \
				     .is_promise = true,                   \
				     .state_size = sizeof(struct promise), \
				     .observe = (observer),                \
				     .evaluate = promise_evaluate,         \
				     .release = promise_release }

extern const struct rule vdso_serves_fast_clocks_rule, clock_continuous_rule,
	timens_offset_applied_rule, timens_vdso_agrees_rule, timens_offsets_frozen_rule,
	suspension_holds_rule, suspension_resumes_rule, suspension_bounded_rule,
	stamps_ordered_rule;

#define PROMISE_RULES                                                                          \
	&vdso_serves_fast_clocks_rule, &clock_continuous_rule, &timens_offset_applied_rule,    \
		&timens_vdso_agrees_rule, &timens_offsets_frozen_rule, &suspension_holds_rule, \
		&suspension_resumes_rule, &suspension_bounded_rule, &stamps_ordered_rule

#endif
