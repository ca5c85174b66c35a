/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings that decide how packets reach a server, and the modes that name sets of them. */
#ifndef RECORD_TUNING_H
#define RECORD_TUNING_H

#include "record/record.h"
#include "record/scope.h"
#include "util/units.h"

enum tunable {
	/* Of a NAPI instance. */
	TUNE_DEFER_HARD_IRQS,
	TUNE_GRO_FLUSH_TIMEOUT,
	TUNE_IRQ_SUSPEND_TIMEOUT,
	/* Of an epoll set. */
	TUNE_BUSY_POLL_USECS,
	TUNE_BUSY_POLL_BUDGET,
	TUNE_PREFER_BUSY_POLL,
	TUNABLES,
	FIRST_EPOLL_TUNABLE = TUNE_BUSY_POLL_USECS
};

enum tunable_kind {
	TUNABLE_COUNT,
	TUNABLE_DURATION, /* in nanoseconds */
	TUNABLE_SWITCH,
};

struct tunable_spec {
	const char *key;   /* in a policy */
	const char *name;  /* the kernel's, and the option's */
	const char *field; /* in napi.settings or napi.epoll records */
	enum tunable_kind kind;
	int64_t max;
};

extern const struct tunable_spec tunables[TUNABLES];

struct tune_mode {
	const char *name, *help;
	int64_t values[TUNABLES];
};

extern const struct tune_mode tune_modes[]; /* ends with one that has no name */

const struct tune_mode *tune_mode_named(const char *name);

/* What one command line, or one entry of a policy's tune section, asks for. */
struct tuning {
	const char *interface;
	struct num queue;	      /* absent: every queue */
	struct scope processes;	      /* whose epoll sets; it has no pids */
	const struct tune_mode *mode; /* may be NULL */
	struct num overrides[TUNABLES];
};

/* The override, else the mode's value. Absent: leave it as it is. */
struct num tuning_value(const struct tuning *tuning, enum tunable tunable);

/* Why these values cannot work together, or NULL. Absent ones are not judged. */
const char *tuning_flaw(const struct num values[TUNABLES]);

/* "100", "20 ms", "on" */
struct text64 show_tunable(enum tunable tunable, int64_t value);

#endif
