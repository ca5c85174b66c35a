/* SPDX-License-Identifier: GPL-2.0-only */
/* What each NAPI instance did over a run, for top, report and diff alike. */
#ifndef VIEWS_NAPI_TRAFFIC_H
#define VIEWS_NAPI_TRAFFIC_H

#include "record/types/napi.h"
#include "util/ranking.h"
#include "util/units.h"
#include "views/digest/series.h"

enum queue_series {
	BUSY_PACKETS,
	SOFTIRQ_PACKETS,
	THREAD_PACKETS,
	SUSPENDED_NS,
	QUEUE_SERIES
};

/* Sums over intervals, for the variance of the busy-poll share. */
struct share_moments {
	double intervals, busy_busy, busy_all, all_all;
};

/* The figures of a napi.settings record, since thousands of queues may be kept. */
struct queue_settings {
	int64_t defer_hard_irqs, gro_flush_timeout_ns;
	struct num irq_suspend_timeout_ns;
	bool known, removed;
};

struct queue_total {
	struct ranked ranked; /* the packets */
	struct napi_activity sum;
	struct napi_activity
		*recent; /* the part since queue_clear_recent(); NULL if none is kept */
	struct text64 interface;
	struct queue_settings settings, used; /* the latest, and those of its latest traffic */
	struct share_moments moments;
	struct span interval;
	struct series *series; /* by enum queue_series; NULL if it was idle, or none was wanted */
};

struct traffic {
	struct ranking queues;
	int64_t lost_polls, lost_episodes;
	bool keeps_recent;
};

void traffic_init(struct traffic *traffic, size_t queue_limit);
void traffic_release(void *traffic);

/* Takes any record. Returns the total that its settings or activity went to, or NULL. */
struct queue_total *traffic_add(struct traffic *traffic, const struct record *record);
struct queue_total *traffic_find(const struct traffic *traffic, const struct queue *queue);
void traffic_remove(struct traffic *traffic, struct queue_total *total);

/* As tuning_name(), or empty if they are not known. */
struct text512 queue_settings_name(const struct queue_settings *settings);

void queue_clear_recent(struct queue_total *total);
void queue_add_series(struct queue_total *total, const struct header *header,
		      const struct napi_activity *activity);

/* In the order of enum queue_series. */
void activity_amounts(const struct napi_activity *activity, double amounts[QUEUE_SERIES]);

#endif
