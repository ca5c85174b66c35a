/* SPDX-License-Identifier: GPL-2.0-only */
/* Clock system calls added up by workload and over time, for the rules that judge their harm. */
#ifndef RULES_VDSO_CLOCK_CALLS_H
#define RULES_VDSO_CLOCK_CALLS_H

#include "record/types/vdso.h"
#include "rules/peak.h"
#include "rules/rule.h"
#include "util/ranking.h"

#define MAX_REASONS 8

struct amounts {
	int64_t calls, cost_ns, uncosted_calls;
};

struct workload {
	char *identity;
	struct vdso_syscalls *example; /* the largest record of its busiest process */
	int64_t example_calls;	       /* that process's */
	int64_t processes;
	bool some_unnamed; /* calls came with no pid, so there were more processes */
	struct amounts total;
	int64_t by_reason[MAX_REASONS];
	struct peak calls, cost_ns, uncosted_calls;
	double highest_rate; /* calls a second, in one interval */
	struct vdso_blocked *blocked;
	struct vdso_callers *top_caller; /* once clock_calls_finish() has run */
	int64_t calls_with_callers;

	bool over;	   /* the limit, in some ten seconds */
	struct period hot; /* from when that began, to the last interval above the limit's rate */
	struct period hot_wall; /* the same by the date, which may have been stepped between */

	size_t serial;
	int64_t latest_ns;
	struct interval_share *open; /* its part of the interval that is being read */
};

/* Starts zeroed, but for the first two. */
struct clock_calls {
	bool limits_cost; /* rather than calls */
	int64_t limit;	  /* for a second */

	struct hash_map workloads;
	struct peak within_limit; /* the calls of all the workloads that are not over it */
	struct peak lost;
	int64_t crowded_out;	/* calls of workloads that there was no room for */
	int64_t forgotten_most; /* the highest peak of the idle ones that made room */

	int64_t began_ns, interval_ns;
	int64_t wall_offset_ns;
	struct period late;
	struct hash_map intervals, processes;
	struct ranking callers;
	struct interval *current;
	size_t serials;
	int64_t swept_ns;
};

/* Every record comes here, for the run's timing and its losses from these signals. */
void clock_calls_observe(struct clock_calls *all, const struct record *record,
			 const char *const *signals);

/* Both give NULL if there is no room for another workload. */
struct workload *clock_calls_add(struct clock_calls *all, const struct vdso_syscalls *calls);
struct workload *clock_calls_find(struct clock_calls *all, const struct vdso_syscalls *calls);

void clock_calls_add_caller(struct clock_calls *all, const struct vdso_callers *calls);

/* Settle what is over the limit, now that the run's length is known, and put the worst first. */
void clock_calls_finish(struct clock_calls *all, const struct evaluation *evaluation);

/* Whether this much in the worst ten seconds, or in a shorter run, is over so much a second. */
bool peak_exceeds(const struct evaluation *evaluation, int64_t peak, int64_t limit);
int64_t peak_per_second(const struct evaluation *evaluation, int64_t peak);

/* In nanoseconds, with each call whose cost was not measured taken at the worst. */
int64_t most_they_cost(int64_t calls);
int64_t highest_possible_cost(const struct workload *workload);

void clock_calls_release(struct clock_calls *all);

#endif
