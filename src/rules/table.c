// SPDX-License-Identifier: GPL-2.0-only
#include "rules/promise.h"

extern const struct rule clocksource_vdso_rule, clock_cpu_rule, clock_steps_rule, clock_rate_rule,
	time_sync_rule, clock_steering_rule, timens_consistent_rule, irq_suspension_engaged_rule,
	clocksource_allowed_rule, timens_offsets_rule, stamp_collisions_rule;

const struct rule *const rules[] = {
	&clocksource_vdso_rule,
	&vdso_fallbacks_rule,
	&clock_cpu_rule, /* after it, to leave out what it has failed */
	&clock_rate_rule,
	&clock_steps_rule,
	&clock_steering_rule,
	&time_sync_rule,
	&timens_consistent_rule,
	&irq_suspension_engaged_rule,
	/* Only for a policy that asks. */
	&clocksource_allowed_rule,
	&timens_offsets_rule,
	&stamp_collisions_rule,
	&tune_drift_rule,
	&guard_in_force_rule,
	/* The kernel's own promises. */
	PROMISE_RULES,
	NULL,
};

const struct rule *const verify_rules[] = { PROMISE_RULES, NULL };

extern const struct rule clocksource_state_rule, clock_rate_state_rule, time_sync_state_rule,
	irq_suspension_ready_rule, guard_state_rule, fully_examined_rule;

const struct rule *const doctor_rules[] = {
	&clocksource_state_rule,    &clock_rate_state_rule,
	&time_sync_state_rule,	    &timens_consistent_rule,
	&irq_suspension_ready_rule, &guard_state_rule,
	&fully_examined_rule,	    NULL,
};

const struct rule *const *rules_for(const struct header *header)
{
	static const struct rule *const none[] = { NULL };
	const char *kind = header_kind(header);

	if (same_text(kind, "doctor"))
		return doctor_rules;
	if (same_text(kind, "verify"))
		return verify_rules;
	return same_text(kind, "bench") || same_text(kind, "tune") ? none : rules;
}
