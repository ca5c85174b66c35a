/* SPDX-License-Identifier: GPL-2.0-only */
/* How to get off a slow clocksource, on the platform at hand. */
#ifndef RULES_CLOCK_CLOCKSOURCE_ADVICE_H
#define RULES_CLOCK_CLOCKSOURCE_ADVICE_H

#include "record/state.h"
#include "record/types/clocksource.h"
#include "rules/rule.h"

/* Append whole sentences. host is the state at start, and slow is the clocksource to leave. */
void advise_on_clocksource(const struct clock_source *host, const char *slow, char **remedy);

/* What a guest's hypervisor must do for the vDSO to read its paravirtual clock. */
const char *paravirtual_advice(const char *clocksource);

/* For a pass, which a lost switch could change. */
void doubt_unseen_switches(struct finding *finding, const struct evaluation *evaluation);

/* What a rule keeps of a run's clocksources. Starts zeroed. */
struct clocksources {
	struct clock_source *start;
	struct clock_source_change *bad_switch; /* the latest switch that the rule objects to */
	struct host_state state;
	const char *current; /* in the state */
};

/* Returns the clocksource now in use if the record names one, and otherwise NULL. */
const struct clock_source *clocksources_observe(struct clocksources *seen,
						const struct record *record);

/* Append how bad_switch's clocksource, or else the first, came to be in use. */
void explain_selection(const struct clocksources *seen, char **reason);

void clocksources_release(struct clocksources *seen);

#endif
