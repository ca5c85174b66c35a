/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_CLOCKSOURCE_H
#define RECORD_TYPES_CLOCKSOURCE_H

#include "record/types/process.h"

struct clock_source {
	struct record record;
	const char *name;
	struct num vdso;
	const char *available;
	struct num virtual;
	const char *hypervisor;
	struct num invariant_tsc;
	const char *chosen_by;
	const char *parameters;
	const char *tsc_rejection;
	const char *tsc_log;
	struct num log_read;
	/* The switch that selected it, once a change has amended the record. */
	const char *switched_from;
	const char *switch_cause;
	const char *switch_detail;
	struct process switcher;
};

struct clock_source_change {
	struct record record;
	const char *from;
	const char *to;
	struct num vdso;
	const char *cause;
	const char *detail;
	const char *tsc_log;
	struct process process;
};

struct clock_source_list {
	struct record record;
	const char *available;
	const char *tsc_rejection;
	const char *tsc_log;
};

extern const struct record_type clock_source_type, clock_source_change_type, clock_source_list_type;

#define CLOCKSOURCE_RECORD_TYPES \
	&clock_source_type, &clock_source_change_type, &clock_source_list_type

/* "by tuned (pid 7, /usr/bin/python3.11, run by root) through sysfs"; needs a switch_cause. */
struct text512 selection_cause(const struct clock_source *source);
/* "by the kernel parameter clocksource=hpet" */
struct text512 choice_cause(const struct clock_source *source);
/* "a KVM guest with kvm-clock; the TSC is invariant" */
struct text512 platform_name(const struct clock_source *source);
/* The hypervisor's clocksource that the vDSO may be able to read, if it is on offer; or NULL. */
const char *paravirtual_on_offer(const struct clock_source *source);

#endif
