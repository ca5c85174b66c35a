/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the kernel gave up on the TSC, read from the lines of its log that a record holds. */
#ifndef RECORD_TSC_REJECTION_H
#define RECORD_TSC_REJECTION_H

#include "record/types/clocksource.h"

enum tsc_cause {
	TSC_CAUSE_UNKNOWN,
	TSC_BOOT_PARAMETER,
	TSC_OUT_OF_STEP_AT_BOOT,
	TSC_OUT_OF_STEP,
	TSC_NOT_CONSTANT,
	TSC_FOLLOWS_CPU_FREQUENCY,
	TSC_HALTS_IN_IDLE,
	TSC_HALTS_IN_C1E,
	TSC_ON_HYPERV,
	TSC_RESET_UNDER_KVM,
	/* The watchdog's findings, which need not be the TSC's fault. */
	TSC_SKEW,
	TSC_DELAYED_READ,
	TSC_WATCHDOG, /* the record does not say what it found */
};

/* What a finding of the watchdog most likely comes down to. */
enum tsc_suspect {
	SUSPECT_NONE,
	SUSPECT_HOST_PAUSE,
	SUSPECT_STALL,	    /* of a machine that is not a guest */
	SUSPECT_LOST_TICKS, /* by a reference that counts timer interrupts */
	SUSPECT_VARYING_TSC,
	SUSPECT_EITHER_CLOCK,
};

struct tsc_rejection {
	enum tsc_cause cause;
	enum tsc_suspect suspect;
	char reference[32];		 /* the clock that the TSC was compared with, or "" */
	struct num reference_ns, tsc_ns; /* what each counted between two checks */
	struct num delay_ns, warp_cycles;
	bool early;		       /* it was tsc-early, which serves during the boot */
	const char *ignored_parameter; /* one that was meant to prevent this, or NULL */
};

struct tsc_rejection read_tsc_rejection(const struct clock_source *source);

/* Whole sentences on what happened and what it proves, or "" if the record does not tell. */
struct text512 explain_tsc_rejection(const struct tsc_rejection *rejection);

const char *tsc_cause_name(enum tsc_cause cause);

#endif
