/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Suspension is a chain: process, epoll set, socket, NAPI id, queue, settings, and then what
 * happens under load. Each link is tried in turn, and the first that is broken is the finding.
 */
#ifndef RULES_NAPI_QUEUE_CHECK_H
#define RULES_NAPI_QUEUE_CHECK_H

#include <inttypes.h>

#include "rules/napi/queues.h"
#include "rules/rule.h"

struct queue_check {
	const struct queues *queues;
	const struct queue_history *history;
	const struct napi_settings *settings;
	const struct napi_activity *totals;
	struct evaluation *evaluation;
	struct finding *finding;
	int64_t napi_id, packets;
};

/* Returns false, with no finding, for a queue that has nothing to do with suspension. */
bool start_queue_check(struct queue_check *check, const struct queues *queues,
		       const struct queue_history *history, const struct stretch *stretch,
		       struct evaluation *evaluation);
void begin_finding(struct queue_check *check);
/* Returns true, for a link to return. */
bool conclude(struct queue_check *check, enum result result, const char *cause);
struct text512 poller_name(const struct queue_check *check);
bool lacks_deferral(const struct napi_settings *settings);

/* The links that rest on state alone. Returns whether one of them concluded the check. */
bool check_setup(struct queue_check *check);
/* For a queue that is set up to suspend, when no set that prefers busy polling reads it. */
void explain_reader(struct queue_check *check);
void describe_wait(const struct queue_check *check);
/* Name a timeout that covers the batches seen; for a failure, with the remedy. */
void advise_on_timeouts(struct queue_check *check);

/* These add findings of their own, and return whether they did. */
bool check_kernel_support(struct evaluation *evaluation);
bool check_sets_without_queue(const struct queues *queues, struct evaluation *evaluation);
bool check_unseen_queues(const struct queues *queues, struct evaluation *evaluation);
void check_nothing(const struct queues *queues, struct evaluation *evaluation);

#endif
