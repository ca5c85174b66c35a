/* SPDX-License-Identifier: GPL-2.0-only */
/* Load, replace or lift the guard. Failure is a negative errno, already reported. */
#ifndef COMMANDS_GUARD_CHANGE_H
#define COMMANDS_GUARD_CHANGE_H

#include "rules/policy.h"

int load_guard(const struct policy *policy, bool audit);

/* Returns 1 if there was one, or 0. */
int lift_guard(void);

#endif
