/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_NAPI_H
#define RECORD_TYPES_NAPI_H

#include "record/types/process.h"

struct queue {
	const char *interface;
	struct num napi_id;
	struct num net_ns;
	struct num queue;
};

#define QUEUE_FIELDS(type, required)                                                              \
	FIELD_AS("interface", type, queue.interface, KEY | STARTS_QUEUE | (required),             \
		 "the network device", NULL),                                                     \
		FIELD_AS("napi_id", type, queue.napi_id, KEY | (required), "the NAPI instance",   \
			 NULL),                                                                   \
		FIELD_AS("net_ns", type, queue.net_ns, KEY,                                       \
			 "its network namespace's inode number", NULL),                           \
		FIELD_AS("queue", type, queue.queue, 0, "its receive queue, if the driver tells", \
			 NULL)

struct napi_settings {
	struct record record;
	struct queue queue;
	struct num ifindex;
	struct num irq;
	struct num defer_hard_irqs;
	struct num gro_flush_timeout_ns;
	struct num irq_suspend_timeout_ns;
	const char *threaded;
	struct num removed;
};

struct napi_epoll {
	struct record record;
	struct queue queue;
	struct process process;
	struct num fd;
	struct num prefer_busy_poll;
	struct num busy_poll_usecs;
	struct num busy_poll_budget;
	struct num queues;
	const char *sockets;
};

struct napi_activity {
	struct record record;
	struct queue queue;
	struct num packets_busy_poll;
	struct num packets_softirq;
	struct num packets_thread;
	struct num polls_busy;
	struct num polls_softirq;
	struct num polls_thread;
	struct num batches;
	struct num longest_batch_ns;
	struct num suspends;
	struct num resumes_idle;
	struct num resumes_close;
	struct num resumes_timeout;
	struct num resumes_deferral;
	struct num resumes_disabled;
	struct num suspended_ns;
	struct histogram durations;
	struct num transitions_left_out;
};

struct napi_suspend {
	struct record record;
	struct queue queue;
	struct num timeout_ns;
};

struct napi_resume {
	struct record record;
	struct queue queue;
	const char *reason;
	struct num duration_ns;
};

extern const struct record_type napi_settings_type, napi_epoll_type, napi_activity_type,
	napi_suspend_type, napi_resume_type;

extern const struct histogram_shape episode_durations;

#define NAPI_RECORD_TYPES                                                               \
	&napi_settings_type, &napi_epoll_type, &napi_activity_type, &napi_suspend_type, \
		&napi_resume_type

/* The queue of a record that has QUEUE_FIELDS, or NULL. */
const struct queue *record_queue(const struct record *record);

/* "eth0 queue 2 (NAPI 8195)" */
struct text512 queue_name(const struct queue *queue);

int64_t activity_packets(const struct napi_activity *activity);

/* "19 idle, 22 by the deferral timer, 1 by the safety timeout" */
struct text512 activity_endings(const struct napi_activity *activity);

/* "defer-hard-irqs 100, gro-flush-timeout 50 us, irq-suspend-timeout 20 ms" */
struct text512 tuning_name(const struct napi_settings *settings);

#endif
