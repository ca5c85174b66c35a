/* SPDX-License-Identifier: GPL-2.0-only */
/* The sentences and evidence that vdso-fallbacks and clock-cpu share. */
#ifndef RULES_VDSO_CLOCK_CALL_FINDINGS_H
#define RULES_VDSO_CLOCK_CALL_FINDINGS_H

#include "rules/vdso/clock_calls.h"

struct text512 name_of_workload(const struct workload *workload);

/* A failure with the workload as its subject, and the evidence that says which it is. */
struct finding *fail_workload(struct evaluation *evaluation, const struct workload *workload);

/* One failure for those that there is no room to name. */
void add_further_workloads(struct evaluation *evaluation, int64_t count);

/* A pass for all the processes that the filters and the policy's entry cover. */
struct finding *pass_processes(struct evaluation *evaluation);

/* "Its one process", or "Its 212 processes" */
struct text512 who_called(const struct workload *workload);

/* "in the worst 10 s", or "over the run's 3 s" */
struct text512 peak_period(const struct evaluation *evaluation);

/* "16% of a CPU", or "2.5 CPUs", for this much CPU time in a second */
struct text512 show_cpu(int64_t ns_per_second);

/* Each adds a sentence, if there is anything to say, and its evidence. */
void tell_when(struct finding *finding, const struct clock_calls *all,
	       const struct workload *workload, const struct evaluation *evaluation);
void tell_top_caller(struct finding *finding, const struct workload *workload);
void tell_busiest(struct finding *finding, const struct workload *workload);

void name_caller(struct finding *finding, const struct caller *caller);

/* Make a pass unknown because the intervals do not show how close together the calls came. */
void doubt_bunching(struct finding *finding, const char *who);

#endif
