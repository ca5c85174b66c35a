/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a policy file. */
#ifndef POLICY_LOAD_H
#define POLICY_LOAD_H

#include "rules/policy.h"

/* Returns NULL after reporting every mistake with its file and line. */
struct policy *policy_load(const char *path);
void policy_free(struct policy *policy); /* takes NULL */

/* The default probes and those that the policy's rules need, comma-separated, from the heap. */
char *policy_probes(const struct policy *policy);

#endif
