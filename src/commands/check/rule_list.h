/* SPDX-License-Identifier: GPL-2.0-only */
/* What a policy can say, as text on stdout. */
#ifndef COMMANDS_CHECK_RULE_LIST_H
#define COMMANDS_CHECK_RULE_LIST_H

#include "rules/policy.h"

void print_rule_reference(void);

/* Each entry as it was understood. */
void print_policy(const struct policy *policy);

#endif
