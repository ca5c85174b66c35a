/* SPDX-License-Identifier: GPL-2.0-only */
/* The clocksources that a run had, and the steps and rate of its clock. */
#ifndef VIEWS_CLOCK_HISTORY_H
#define VIEWS_CLOCK_HISTORY_H

#include "record/state.h"
#include "util/units.h"
#include "views/digest/series.h"

#define SOURCES_KEPT 64

struct source_period {
	int64_t from_ns;
	struct text64 name;
	bool slow; /* the vDSO cannot read it */
};

struct clock_history {
	struct source_period first[SOURCES_KEPT], latest, slowest;
	int64_t periods, largest_step_ns;
	struct series slow_ns, steps;
	struct series bent_ns; /* with the rate beyond what is usual */
	bool bent;
	int64_t rate_until_ns;
	struct num worst_rate_ppb, worst_error_ns, synchronised;
	struct text64 worst_setter;
};

/* state is where the current clocksource is followed. */
void clock_history_add(struct clock_history *clock, struct host_state *state, int64_t now_ns,
		       const struct record *record);
void clock_history_finish(struct clock_history *clock, int64_t duration_ns);

#endif
