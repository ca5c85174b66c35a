/* SPDX-License-Identifier: GPL-2.0-only */
/* Clock system calls, added up by workload, by process name and by caller. */
#ifndef VIEWS_DIGEST_CALLS_H
#define VIEWS_DIGEST_CALLS_H

#include "record/types/vdso.h"
#include "util/ranking.h"
#include "util/units.h"
#include "views/digest/series.h"

enum call_class {
	FALLBACKS, /* the vDSO could have served them */
	UNSERVED,  /* it never serves their clock */
	CALL_CLASSES
};

struct call_total {
	struct ranked ranked;		  /* the count */
	char *workload;			  /* NULL in any other total than a workload's */
	struct text64 comm, call, reason; /* those of its largest record */
	int64_t largest;
	struct num cost_ns;
	/* Of the intervals in which it made calls, the first and last may be partial. */
	int64_t intervals, latest_ns, in_latest;
	double inner_sum, inner_squares;
};

struct caller_total {
	struct ranked ranked; /* the count */
	struct text64 comm;
	char *workload, *caller;
};

struct calls {
	struct {
		struct ranking workloads, comms; /* of struct call_total */
		struct call_total all;
		struct series series;
	} of[CALL_CLASSES];
	struct ranking callers;
	struct span interval;
};

enum call_class call_class(const struct vdso_syscalls *calls);

void calls_init(struct calls *calls);
void calls_add(struct calls *calls, const struct header *header, const struct vdso_syscalls *some);
void calls_add_caller(struct calls *calls, const struct vdso_callers *some);
/* NULL if the workload made no such calls, or was set aside. */
const struct call_total *calls_of_workload(const struct calls *calls, enum call_class class,
					   const char *workload);
void calls_sort(struct calls *calls);
void calls_release(struct calls *calls);

#endif
