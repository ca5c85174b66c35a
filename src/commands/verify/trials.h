/* SPDX-License-Identifier: GPL-2.0-only */
/* Workloads that provoke the kernel's promises. They measure; the rules judge. */
#ifndef COMMANDS_VERIFY_TRIALS_H
#define COMMANDS_VERIFY_TRIALS_H

#include "host/child.h"
#include "rules/promise.h"

/* A CPU that is starved this long spoils a measurement, which is then repeated. */
#define STARVED_NS (250 * NSEC_PER_MSEC)
#define ATTEMPTS 4
#define STARVED "the CPUs were too busy"

struct trials {
	const struct rule *rule;
	FILE *out;
	bool disruptive;
};

#define UNBOUNDED ((struct num){ 0, false })

void report_count(struct trials *trials, const char *what, int64_t count, int64_t expected);
void report_time(struct trials *trials, const char *what, int64_t ns, struct num min_ns,
		 struct num max_ns);
void report_obstacle(struct trials *trials, const char *what, const char *why, const char *remedy);
/* For a disturbance that passes. */
void report_unmeasured(struct trials *trials, const char *what, const char *why);
void report_inapplicable(struct trials *trials, const char *why);

/* Unmeasured, because a step failed with this negative errno. */
void report_error(struct trials *trials, const char *step, int error);

/* Whether making a time namespace failed because the kernel has none. */
bool lacks_time_namespaces(int error);

void try_fast_clocks(struct trials *trials);
void try_clocksource_switches(struct trials *trials);
void try_offsets_applied(struct trials *trials);
void try_vdso_agreement(struct trials *trials);
void try_frozen_offsets(struct trials *trials);
void try_suspension_holds(struct trials *trials);
void try_suspension_resumes(struct trials *trials);
void try_suspension_bounded(struct trials *trials);
void try_stamp_order(struct trials *trials);

#endif
