/* SPDX-License-Identifier: GPL-2.0-only */
/* Clock system calls, added up by workload, by process name and by caller. */
#ifndef VIEWS_VDSO_CALLS_H
#define VIEWS_VDSO_CALLS_H

#include "record/types/vdso.h"
#include "views/digest/digest.h"

enum call_class {
	FALLBACKS, /* the vDSO could have served them */
	UNSERVED,  /* it never serves their clock */
	CALL_CLASSES
};

struct call_total {
	struct count_total count;
	struct text64 call, reason; /* those of its largest record */
	struct num cost_ns;
};

struct caller_total {
	struct ranked ranked; /* the count */
	struct text64 comm;
	char *workload, *caller;
};

struct calls {
	struct counts *of[CALL_CLASSES];    /* whose names have a struct call_total */
	struct ranking comms[CALL_CLASSES]; /* of struct call_total */
	struct ranking callers;
	struct span interval;
	int64_t lost_without_room; /* a full map can hide a process altogether */
};

extern const struct measure call_measures[CALL_CLASSES];

enum call_class call_class(const struct vdso_syscalls *calls);

/* For struct subject_views. */
void calls_init(void *totals, struct digest *digest);
bool calls_add(void *totals, struct digest *digest, const struct record *record);
void calls_sort(void *totals, struct digest *digest);
void calls_release(void *totals);

#endif
