/* SPDX-License-Identifier: GPL-2.0-only */
/* What a policy can ask of a queue beyond the built-in rule. */
#ifndef RULES_NAPI_SUSPENSION_DEMANDS_H
#define RULES_NAPI_SUSPENSION_DEMANDS_H

#include "rules/napi/queue_check.h"

enum suspension_parameter {
	MIN_BUSY_POLL_SHARE,
	MAX_SAFETY_TIMEOUT_SHARE,
};

/* Whether the policy says that these queues must suspend, not merely how if they are set up to. */
bool suspension_demanded(const struct rule_instance *instance);

/* For a queue that start_queue_check() turned down. Returns whether it added a finding. */
bool check_untuned(struct queue_check *check);

/* For when none of the queues covered had anything to judge. */
void check_unmet_demand(struct evaluation *evaluation, int64_t covered);

/* Hold a concluded check to the policy's shares. */
void weigh_shares(struct queue_check *check, const struct rule_instance *instance);

#endif
