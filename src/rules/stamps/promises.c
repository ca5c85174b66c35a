// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's promise about file timestamps. */
#include "rules/promise.h"

TRIAL_RULE(stamps_ordered_rule, observe_stamps, "stamps-ordered",
	   "a file changed later never gets an earlier timestamp");
