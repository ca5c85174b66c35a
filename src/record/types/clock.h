/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_CLOCK_H
#define RECORD_TYPES_CLOCK_H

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
	struct num log_read;
};

struct clock_source_change {
	struct record record;
	const char *from;
	const char *to;
	struct num vdso;
	const char *cause;
	const char *detail;
	struct process process;
};

struct clock_step {
	struct record record;
	struct num delta_ns;
	struct num error_ns;
	const char *cause;
	struct process process;
};

struct clock_adjust {
	struct record record;
	struct process process;
	struct num count;
	struct num frequency_ppb;
	struct num tick_ns;
	struct num slew_ns;
	struct num tai_offset_s;
	const char *leap;
};

extern const struct record_type clock_source_type, clock_source_change_type, clock_step_type,
	clock_adjust_type;

#define CLOCK_RECORD_TYPES \
	&clock_source_type, &clock_source_change_type, &clock_step_type, &clock_adjust_type

/* "by date (pid 7) through clock_settime", "by the kernel, for a leap second" */
struct text512 step_cause(const struct clock_step *step);
struct text512 switch_cause(const struct clock_source_change *change);

/* "by the kernel parameter clocksource=hpet" */
struct text512 choice_cause(const struct clock_source *source);
/* "a KVM guest with kvm-clock; the TSC is invariant" */
struct text512 platform_name(const struct clock_source *source);
/* The hypervisor's clocksource that the vDSO may be able to read, if it is on offer; or NULL. */
const char *paravirtual_on_offer(const struct clock_source *source);

#endif
