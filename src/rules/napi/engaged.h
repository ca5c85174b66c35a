/* SPDX-License-Identifier: GPL-2.0-only */
/* When a queue's totals show that IRQ suspension engaged. The rule and diff both go by this. */
#ifndef RULES_NAPI_ENGAGED_H
#define RULES_NAPI_ENGAGED_H

#include "record/types/napi.h"

/* Whether an episode began, or one from before the run went on. */
bool was_suspended(const struct napi_activity *totals);

/* The packets that this many unseen polls may have delivered. */
double unseen_packets(const struct napi_activity *totals, int64_t lost_polls);

/* Whether it is shown to have engaged, even if all that was lost spoke against it. */
bool suspension_engaged(const struct napi_activity *totals, int64_t lost_polls,
			int64_t lost_batches);

#endif
