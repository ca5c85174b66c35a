/* SPDX-License-Identifier: GPL-2.0-only */
/* What a clock system call costs, found by making a few, once for each clocksource. */
#ifndef PROBES_VDSO_COSTS_H
#define PROBES_VDSO_COSTS_H

#include "bpf/vdso.h"
#include "record/record.h"
#include "util/hash_map.h"

/* Of one call, without slowpath's programs. Starts zeroed; a cost of 0 is not known. */
struct costs {
	int64_t bare_ns; /* a call that reads no counter */
	int64_t cpu_clock_ns;
	double per_thread_ns;	 /* what each thread adds to a read of its process's CPU clock */
	struct hash_map fine_ns; /* by clocksource */
};

/* Before the programs are attached. */
void measure_bare_costs(struct costs *costs);

/* Does nothing if that was done before, or the clocksource is no longer current. */
void measure_costs(struct costs *costs, const char *clocksource);

/* Absent if slowpath cannot make a like call, or missed its chance. clocksource may be NULL. */
struct num call_cost_ns(struct costs *costs, const char *clocksource, const struct vdso_key *key,
			int64_t threads);

#endif
