/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the clock runs at the wrong rate, and how to put it right. */
#ifndef RULES_CLOCK_RATE_FINDINGS_H
#define RULES_CLOCK_RATE_FINDINGS_H

#include "record/types/sync.h"
#include "rules/clock/drift.h"
#include "rules/rule.h"

/* A stretch of time in which one setter held the rate over the limit. */
struct excursion {
	struct clock_rate *last;
	int64_t worst_ppb, length_ns, moved_ns;
	const char *route; /* of the worst */
	bool ongoing;
};

struct rate_terms {
	int64_t limit_ppb, max_slew_ns;
	const struct host_ntp *ntp;	/* the latest, or NULL */
	const struct hash_map *daemons; /* those still running; NULL if that is not known */
};

struct finding *add_excursion_finding(struct evaluation *evaluation,
				      const struct excursion *excursion,
				      const struct rate_terms *terms);

/* slew is the record with the most left to slew. */
struct finding *add_slew_finding(struct evaluation *evaluation, const struct clock_rate *slew,
				 const struct clock_rate *latest, const struct rate_terms *terms);

void add_drift_finding(struct evaluation *evaluation, const struct drift *drift,
		       const struct clock_step *step, const struct rate_terms *terms);

#endif
