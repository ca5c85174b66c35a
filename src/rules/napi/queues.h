/* SPDX-License-Identifier: GPL-2.0-only */
/* Each NAPI instance's settings, epoll sets and totals, gathered for rules to judge. */
#ifndef RULES_NAPI_QUEUES_H
#define RULES_NAPI_QUEUES_H

#include "record/types/napi.h"
#include "rules/rule.h"
#include "util/hash_map.h"

/* Fewer packets than this could be ARP and other chatter. */
#define MIN_PACKETS_FOR_VERDICT 100

/* A stretch of a run in which a queue's settings stayed the same. */
struct stretch {
	struct napi_settings *settings;
	struct napi_activity *totals; /* never NULL */
};

struct queue_history {
	struct stretch current;
	struct stretch earlier; /* the latest one that had traffic to judge, if any */
	struct napi_epoll *preferring, *indifferent; /* the latest such sets on this queue */
	struct napi_epoll *spanning; /* one that prefers busy polling, and reads other queues too */
	bool removed, ever_tuned;
};

/* A process with an epoll set that prefers busy polling. */
struct poller {
	struct napi_epoll *queueless; /* a set whose sockets can have no NAPI id */
	bool has_queue;
};

struct queues {
	struct hash_map histories, pollers, devices;
	struct napi_epoll *preferring; /* on any queue, or none */
	bool overflowed;	       /* a queue, a device or a queueless set found no room */
	bool forgot_untuned;	       /* a queue that had traffic, and was not set up to suspend */
};

/* A rule's observe() and release(), for a struct queues. */
void queues_observe(void *queues, const struct record *record);
void queues_release(void *queues);

bool stretch_has_traffic(const struct stretch *stretch);

/* With a key that names the device and the queue's number, or the set's workload. */
struct finding *add_queue_finding(struct evaluation *evaluation, enum result result,
				  const struct queue *queue);
struct finding *add_set_finding(struct evaluation *evaluation, enum result result,
				const struct napi_epoll *set);

/* How many records of queues' settings and of epoll sets may be missing. */
int64_t lost_queue_state(const struct evaluation *evaluation);

/* Whether the set that prefers busy polling on this queue was also seen on another that is left. */
bool queues_share_poller(const struct queues *queues, const struct queue_history *history);

/*
 * The last settings of an instance that was set up to suspend, if this one replaced it and never
 * was.
 */
const struct napi_settings *queues_predecessor(const struct queues *queues,
					       const struct queue_history *history);
/* A set that prefers busy polling on some queue of the same device, or NULL. */
const struct napi_epoll *queues_device_poller(const struct queues *queues,
					      const struct napi_settings *settings);

#endif
