/* SPDX-License-Identifier: GPL-2.0-only */
/* The views of clock system calls. */
#ifndef VIEWS_VDSO_VIEWS_H
#define VIEWS_VDSO_VIEWS_H

#include "views/vdso/calls.h"

extern const struct subject_views vdso_views;
extern const struct track_ops vdso_tracks;

void print_call_lanes(struct timeline *timeline);
void print_callers(const struct page *page, const struct digest *digest);
void add_calls_json(struct json_object *report, const struct digest *digest);
void compare_calls(struct comparison *comparison);
void add_caller_pane(struct hash_map *panes, const struct header *header);

#endif
