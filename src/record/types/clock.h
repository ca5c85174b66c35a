/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_CLOCK_H
#define RECORD_TYPES_CLOCK_H

#include "record/types/process.h"

struct clock_step {
	struct record record;
	struct num delta_ns;
	struct num error_ns;
	const char *cause;
	struct process process;
	struct num in_time_namespace;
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
	struct num rate_ppb;
	struct num changes;
	struct num first_change_ns;
	struct num last_change_ns;
};

extern const struct record_type clock_step_type, clock_adjust_type;

#define CLOCK_RECORD_TYPES &clock_step_type, &clock_adjust_type

/* "by date (pid 7) through clock_settime", "by the kernel, for a leap second" */
struct text512 step_cause(const struct clock_step *step);

/* The rate that its calls left the clock with. Old recordings have it only if they set the tick. */
struct num adjusted_rate_ppb(const struct clock_adjust *adjust);

#endif
