/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How top, report and diff reach the views of a subject. A subject needs its own only for what
 * the declarations of record/views.h cannot give; those are served by the last entry, table_views.
 */
#ifndef VIEWS_SUBJECT_H
#define VIEWS_SUBJECT_H

#include "record/types/run.h"
#include "util/hash_map.h"

struct comparison;
struct digest;
struct page;
struct timeline;
struct track_ops;

/* Any member may be 0. */
struct subject_views {
	/* What it adds up over a recording. digest_totals() finds it again. */
	size_t totals_size;
	void (*init)(void *totals, struct digest *digest); /* once the header is read */
	/* Gets every record. Returns whether it is shown so fully that it need not be listed. */
	bool (*add)(void *totals, struct digest *digest, const struct record *record);
	void (*finish)(void *totals, struct digest *digest);
	void (*release)(void *totals);

	/* report */
	void (*print_lanes)(struct timeline *timeline);
	void (*print_sections)(const struct page *page, const struct digest *digest);
	bool sections_first; /* they use the colours of the timeline's legend */
	void (*add_json)(struct json_object *report, const struct digest *digest);
	const struct track_ops *tracks;

	/* diff */
	void (*compare)(struct comparison *comparison);
	const struct measure *const *measures; /* those with thresholds; ends with NULL */
	const char *const *signals;	       /* that its figures come from; ends with NULL */

	/* top: calls add_pane() */
	void (*add_panes)(struct hash_map *panes, const struct header *header);
};

extern const struct subject_views *const subject_views[]; /* ends with NULL */

#define for_each_subject(views)                                                       \
	for (const struct subject_views *const *views##_at = subject_views, *(views); \
	     ((views) = *views##_at); views##_at++)

#endif
