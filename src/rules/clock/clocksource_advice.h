/* SPDX-License-Identifier: GPL-2.0-only */
/* How to get off a slow clocksource, on the platform at hand. */
#ifndef RULES_CLOCK_CLOCKSOURCE_ADVICE_H
#define RULES_CLOCK_CLOCKSOURCE_ADVICE_H

#include "record/state.h"
#include "record/types/clocksource.h"
#include "rules/rule.h"

/* Append whole sentences. host is the state with the clocksource to leave. */
void advise_on_clocksource(const struct clock_source *host, char **remedy);

/* The same, on getting back a TSC that is not on offer. */
void advise_without_tsc(const struct clock_source *host, char **remedy);

/* Whether the kernel lists this clocksource, and has not rejected it. */
bool is_on_offer(const struct clock_source *host, const char *name);

/* What a guest's hypervisor must do for the vDSO to read its paravirtual clock. */
const char *paravirtual_advice(const char *clocksource);

/* For a pass, which a lost switch could change. */
void doubt_unseen_switches(struct finding *finding, const struct evaluation *evaluation);

/* What a rule keeps of a run's clocksources. Starts zeroed. */
struct clocksources {
	struct clock_source *start;
	/*
	 * The latest state that the rule objects to. It holds the switch that led to it, so the
	 * finding is the same whether or not the run includes that switch.
	 */
	struct clock_source *bad;
	struct host_state state;
	const char *current; /* in the state */
};

/* Returns the clocksource now in use if the record names one, and otherwise NULL. */
const struct clock_source *clocksources_observe(struct clocksources *seen,
						const struct record *record);

/* Append to the reason how the clocksource came to be in use. */
void explain_selection(const struct clock_source *source, struct finding *finding);

void clocksources_release(struct clocksources *seen);

#endif
