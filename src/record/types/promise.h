/* SPDX-License-Identifier: GPL-2.0-only */
/* Evidence on the kernel's promises. */
#ifndef RECORD_TYPES_PROMISE_H
#define RECORD_TYPES_PROMISE_H

#include "record/types/napi.h"

struct promise_trial {
	struct record record;
	const char *rule;
	const char *trial;
	const char *unit;
	struct num value;
	struct num min;
	struct num max;
	const char *unmeasured;
	const char *remedy;
	const char *inapplicable;
};

struct clock_continuity {
	struct record record;
	struct num switches;
	struct num elapsed_ns;
	struct num drift_ns;
	struct num tolerance_ns;
};

struct napi_promises {
	struct record record;
	struct queue queue;
	struct num holds_kept;
	struct num holds_broken;
	struct num resumes_prompt;
	struct num resumes_late;
	struct num timers_bounded;
	struct num timers_overlong;
	struct num timeouts_delayed;
};

extern const struct record_type promise_trial_type, clock_continuity_type, napi_promises_type;

#define PROMISE_RECORD_TYPES &clock_continuity_type, &napi_promises_type, &promise_trial_type

#endif
