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
bool suspension_demanded(const struct terms *terms);

/* For a queue that open_trial() turned down. Returns whether it added a finding. */
bool judge_untuned(struct trial *trial);

/* For when none of the queues covered had anything to judge. */
void judge_unmet_demand(struct hearing *hearing, int64_t covered);

/* Hold a concluded trial to the policy's shares. */
void weigh_shares(struct trial *trial, const struct terms *terms);

#endif
