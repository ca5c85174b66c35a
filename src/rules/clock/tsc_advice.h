/* SPDX-License-Identifier: GPL-2.0-only */
/* What to do about a TSC that the kernel gave up on. */
#ifndef RULES_CLOCK_TSC_ADVICE_H
#define RULES_CLOCK_TSC_ADVICE_H

#include "record/types/clocksource.h"
#include "rules/rule.h"

/* Add to the reason and the evidence what host->tsc_rejection means, if there is one. */
void explain_lost_tsc(const struct clock_source *host, struct finding *finding);

/* Append whole sentences, for a host that has a tsc_rejection. */
void advise_on_rejected_tsc(const struct clock_source *host, char **remedy);

#endif
