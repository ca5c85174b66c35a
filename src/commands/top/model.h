/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What top shows. Records gather out of sight, and model_publish() makes them the visible figures.
 */
#ifndef COMMANDS_TOP_MODEL_H
#define COMMANDS_TOP_MODEL_H

#include "views/pane.h"

#define MODEL_EVENTS 64

/* Oldest first. */
struct event_log {
	struct record *records[MODEL_EVENTS];
	int64_t count;
};

struct model_status {
	int64_t lost;
	struct event_log events;
};

struct top_model {
	struct header *header;
	struct hash_map panes;
	struct model_status status, gathered;
	int64_t published_ns, wall_ns;
	int64_t span_ns; /* that the visible figures cover; 0 before the first interval */
};

void model_take(struct top_model *model, const struct record *record);
void model_publish(struct top_model *model, int64_t time_ns, int64_t wall_ns);
void model_sort(struct top_model *model, enum pane_order order);
void model_release(struct top_model *model);

#endif
