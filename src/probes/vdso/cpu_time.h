/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU time that each process used in an interval, which its calls cannot cost more than. */
#ifndef PROBES_VDSO_CPU_TIME_H
#define PROBES_VDSO_CPU_TIME_H

#include "probes/probe.h"
#include "util/hash_map.h"

struct cpu_budget {
	struct num left_ns;
	int64_t threads; /* summed by a read of its CPU clock; 0 if none, or not known */
};

/* Every count of an interval must pass through here. The caller then empties the table. */
struct cpu_budget *cpu_budget_of(struct probe_run *run, struct hash_map *budgets,
				 struct count_key process);

/* Take an estimate out of what is left, and return as much as there was. */
struct num charge_cpu_time(struct cpu_budget *budget, struct num estimate_ns);

#endif
