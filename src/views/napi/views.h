/* SPDX-License-Identifier: GPL-2.0-only */
/* The views of packet delivery and IRQ suspension. */
#ifndef VIEWS_NAPI_VIEWS_H
#define VIEWS_NAPI_VIEWS_H

#include "views/digest/digest.h"
#include "views/napi/traffic.h"

extern const struct subject_views napi_views;
extern const struct track_ops napi_tracks;
extern const struct measure busy_poll_measure, timeouts_measure;

const struct traffic *traffic_of(const struct digest *digest);

void print_queue_lanes(struct timeline *timeline);
void print_traffic(const struct page *page, const struct digest *digest);
void add_queues_json(struct json_object *report, const struct digest *digest);
void compare_traffic(struct comparison *comparison);
void add_queue_pane(struct hash_map *panes, const struct header *header);

#endif
