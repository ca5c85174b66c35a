/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU time that each process used in an interval, which its calls cannot cost more than. */
#ifndef PROBES_VDSO_CPU_TIME_H
#define PROBES_VDSO_CPU_TIME_H

#include "probes/probe.h"
#include "util/table.h"

/*
 * Take an estimate out of what its process has left, and return as much as there was. Every count
 * of an interval must pass through here. The caller then empties the table.
 */
struct num charge_cpu_time(struct probe_run *run, struct table *budgets, struct count_key process,
			   struct num estimate_ns);

#endif
