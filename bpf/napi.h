/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_NAPI_H
#define BPF_NAPI_H

#include "common.h"
#include "napi_model.h"
#include "napi_promises.h"

#define MAX_NAPIS 16384
#define MAX_TRANSITIONS_PER_SECOND 1000
#define INTERFACE_NAME_SIZE 16

enum poll_context {
	POLLED_BY_BUSY_LOOP,
	POLLED_BY_SOFTIRQ,
	POLLED_BY_THREAD,
	POLL_CONTEXTS
};

/* As netlink's NETDEV_A_NAPI_THREADED. */
enum napi_threading {
	NAPI_UNTHREADED,
	NAPI_THREADED,
	NAPI_THREAD_BUSY_POLLS
};

struct napi_identity {
	char interface[INTERFACE_NAME_SIZE];
	__u32 napi_id;
	__u32 net_ns;
	__s32 ifindex;
	__s32 queue; /* -1 unless the driver links its queues to their instances */
	__s32 irq;   /* not positive unless the driver sets it */
	__u32 unused;
};

struct napi_config {
	__u64 gro_flush_timeout_ns;
	__u64 irq_suspend_timeout_ns;
	__u32 defer_hard_irqs;
	__u32 threading;
};

struct epoll_set {
	struct actor actor;
	__s32 fd; /* -1 if unknown */
	__u32 busy_poll_usecs;
	__u16 busy_poll_budget;
	__u16 prefer_busy_poll;
	__u32 known;
};

/* Nothing but running totals of type __u64. */
struct napi_counts {
	__u64 packets[POLL_CONTEXTS];
	__u64 polls[POLL_CONTEXTS];
	__u64 batches; /* returns of events by an epoll set that prefers busy polling */
	__u64 transitions_left_out;
	struct episode_counts episodes;
	struct promise_counts promises;
};

/* The longest batch that ended in one interval. */
struct batch_peak {
	__u64 interval;
	__u64 ns;
};

struct napi_entry {
	struct napi_identity identity;
	struct napi_config config;
	/* At the latest batch, or else packet: a job may undo its settings in an interval. */
	struct napi_config used_config;
	struct epoll_set poller;
	__u32 poller_interval;
	__u32 poller_tid;
	__u64 scan;	      /* the latest one that this instance is known to have reached */
	__u64 batch_began_ns; /* 0 once the application has come back for more */
	__u64 batch_tid;
	struct batch_peak batch_peak;
	struct episode episode;
	struct promise_watch watch;
	struct napi_counts counts;
};

enum napi_event_kind {
	NAPI_SUSPENDED,
	NAPI_RESUMED,
};

struct napi_event {
	struct event_header header;
	struct napi_identity identity;
	__u64 timeout_ns;
	__u64 duration_ns;
	__u32 ending;
	__u32 unused;
};

enum epoll_item_kind {
	EPOLL_SET_ITSELF,
	SOCKET_ON_QUEUE,
	SOCKET_ON_LOOPBACK,
	SOCKET_WITHOUT_NAPI, /* connected by TCP, so it has received, yet it has no queue */
	SOCKET_SILENT,	     /* it may not have received yet */
	LISTENER_ON_LOOPBACK,
	LISTENER,
	SOCKET_NOT_INET,
};

/* From the epoll scan: a set itself, or one of its sockets. */
struct epoll_scan_item {
	__u64 set_id;
	struct epoll_set set;
	__u32 napi_id;
	__u32 what;
};

struct napi_data {
	struct losses losses;
	__u64 scan;
	__u64 watchdog_function;
	__u64 transitions_second;
	__u64 transitions_sent;
};

#endif
