/* SPDX-License-Identifier: GPL-2.0-only */
/* What top shows. Records gather out of sight, and model_publish() makes them the visible figures.
 */
#ifndef COMMANDS_TOP_MODEL_H
#define COMMANDS_TOP_MODEL_H

#include "record/types/napi.h"
#include "record/types/run.h"
#include "record/types/vdso.h"
#include "util/hash_map.h"

#define MODEL_EVENTS 64

enum model_order {
	BY_COST,
	BY_RATE,
	BY_TOTAL,
	BY_PID,
	BY_NAME,
	MODEL_ORDERS
};

struct caller_row {
	struct vdso_syscalls *busiest; /* its largest record lately; NULL until it is published */
	int64_t calls, total;
	struct num cost_ns;
	int64_t idle_ns;
	struct {
		struct vdso_syscalls *busiest;
		int64_t calls;
		struct num cost_ns;
	} gathered;
};

struct queue_row {
	struct napi_settings *settings; /* NULL until it is published */
	struct napi_activity *latest;	/* NULL if it was idle */
	struct napi_activity *totals;
	struct {
		struct napi_settings *settings;
		struct napi_activity *activity;
	} gathered;
};

/* Oldest first. */
struct event_log {
	struct record *records[MODEL_EVENTS];
	int64_t count;
};

struct model_status {
	struct text512 clocksource; /* empty without the clock probe */
	struct num vdso;
	int64_t lost;
	struct event_log events;
};

struct top_model {
	struct header *header;
	struct hash_map callers, queues;
	struct model_status status, gathered;
	int64_t published_ns, wall_ns;
	int64_t span_ns; /* that the visible figures cover; 0 before the first interval */
};

void model_take(struct top_model *model, const struct record *record);
void model_publish(struct top_model *model, int64_t time_ns, int64_t wall_ns);
/* Processes in the given order, and queues by traffic. */
void model_sort(struct top_model *model, enum model_order order);
void model_release(struct top_model *model);

#endif
