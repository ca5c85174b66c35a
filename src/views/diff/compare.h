/* SPDX-License-Identifier: GPL-2.0-only */
/* What changed between two recordings, and whether for the worse. */
#ifndef VIEWS_DIFF_COMPARE_H
#define VIEWS_DIFF_COMPARE_H

#include "views/diff/measures.h"
#include "views/digest/digest.h"

/* Worst first. */
enum outcome {
	OUTCOME_REGRESSION,
	OUTCOME_UNKNOWN,
	OUTCOME_WARNING, /* a new failure of a rule that only warns */
	OUTCOME_IMPROVEMENT,
	OUTCOME_SAME,
	OUTCOMES
};

extern const char *const outcome_names[OUTCOMES];

struct change {
	const struct measure *measure;
	char *subject;
	enum outcome outcome;
	double old, new, limit; /* NAN where there is none; past the limit lies a regression */
	const char *unit;	/* the measure's, unless that has none; also "count" */
	char *old_state, *new_state;
	char *note;   /* whole sentences, or NULL */
	bool overall; /* about the host or an interface, not one workload or queue */
	bool slight;  /* too small in both runs to be worth a line */
};

/* Start with the first three members set. */
struct comparison {
	const struct digest *old, *new;
	const struct thresholds *thresholds;
	struct hash_map changes; /* worst first */
	int64_t outcomes[OUTCOMES];
	bool other_processes, other_interfaces; /* the two did not watch the same ones */
};

/* Returns a negative errno for recordings of different kinds. */
int compare(struct comparison *comparison);
void comparison_release(struct comparison *comparison);

/* A regression, unknown, or the same. */
enum outcome overall_outcome(const struct comparison *comparison);

/* For the parts of a comparison. A change starts out as the same, without figures. */
PRINTF(3, 4)
__attribute__((returns_nonnull)) struct change *
add_change(struct comparison *comparison, const struct measure *measure, const char *subject, ...);
void set_states(struct change *change, const char *old, const char *new);
PRINTF(3, 4) void settle(struct change *change, enum outcome outcome, const char *note, ...);
bool both_saw(const struct comparison *comparison, const char *signal);

void compare_coverage(struct comparison *comparison);
/* Add an unknown if the signal's probe ran in both, and either could not attach it. */
void compare_signal(struct comparison *comparison, const char *signal);
void compare_costs(struct comparison *comparison);
void compare_verdicts(struct comparison *comparison); /* after the subjects */

/* For a failure of both runs. rate is the change in its workload's rate, or NULL. */
void compare_figures(struct comparison *comparison, const struct failure *old,
		     const struct failure *new, const struct change *rate);

/* "worker-*", from "worker-17" */
struct text64 family_name(struct text64 name);

#endif
