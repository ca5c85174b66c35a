/* SPDX-License-Identifier: GPL-2.0-only */
/* A policy's guard section. */
#ifndef POLICY_GUARD_H
#define POLICY_GUARD_H

#include "policy/values.h"
#include "rules/policy.h"

/* The section may be absent. No file is looked at, as a policy may be for another host. */
void read_guard(const struct policy_key *section, struct policy *policy);

#endif
