/* SPDX-License-Identifier: GPL-2.0-only */
/* What each NAPI instance did over a run. */
#ifndef VIEWS_DIGEST_TRAFFIC_H
#define VIEWS_DIGEST_TRAFFIC_H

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

struct queue_total {
	struct ranked ranked; /* the packets */
	struct napi_activity sum;
	struct text64 interface;
	char *tuning; /* the settings under which it last had traffic; may be NULL */
	char *next_tuning;
	struct share_moments moments;
	struct span interval;
	struct series *series; /* by enum queue_series; NULL if it was idle, or none was wanted */
};

struct ranking traffic_ranking(void);
void traffic_note_settings(struct ranking *queues, const struct napi_settings *settings);
void traffic_add(struct ranking *queues, const struct header *header,
		 const struct napi_activity *activity, bool with_series);

/* In the order of enum queue_series. */
void activity_amounts(const struct napi_activity *activity, double amounts[QUEUE_SERIES]);

#endif
