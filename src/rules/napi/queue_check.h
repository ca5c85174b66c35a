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

struct trial {
	const struct queues *queues;
	const struct queue_history *history;
	const struct napi_settings *settings;
	const struct napi_activity *totals;
	struct hearing *hearing;
	struct finding *finding;
	int64_t napi_id, packets;
};

/* Returns false, with no finding, for a queue that has nothing to do with suspension. */
bool open_trial(struct trial *trial, const struct queues *queues,
		const struct queue_history *history, const struct stretch *stretch,
		struct hearing *hearing);
void begin_finding(struct trial *trial);
/* Returns true, for a link to return. */
bool conclude(struct trial *trial, enum result result, const char *cause);
struct name poller_name(const struct trial *trial);
bool lacks_deferral(const struct napi_settings *settings);

/* The links that rest on state alone. Returns whether one of them concluded the trial. */
bool judge_setup(struct trial *trial);
/* For a queue that is set up to suspend, when no set that prefers busy polling reads it. */
void blame_reader(struct trial *trial);
void describe_wait(const struct trial *trial);
/* Name a timeout that covers the batches seen; for a failure, with the remedy. */
void advise_on_timeouts(struct trial *trial);

/* These add findings of their own, and return whether they did. */
bool judge_kernel_support(struct hearing *hearing);
bool judge_sets_without_queue(const struct queues *queues, struct hearing *hearing);
bool judge_unseen_queues(const struct queues *queues, struct hearing *hearing);
void judge_nothing(const struct queues *queues, struct hearing *hearing);

#endif
