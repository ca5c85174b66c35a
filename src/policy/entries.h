/* SPDX-License-Identifier: GPL-2.0-only */
/* The entries of a policy's two lists. Each takes a mapping, and adds to the policy. */
#ifndef POLICY_ENTRIES_H
#define POLICY_ENTRIES_H

#include "policy/values.h"
#include "rules/policy.h"

void read_rule_entry(struct policy_document *document, yaml_node_t *entry, struct policy *policy);
void read_tuning(struct policy_document *document, yaml_node_t *entry, struct policy *policy);

#endif
