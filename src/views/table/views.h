/* SPDX-License-Identifier: GPL-2.0-only */
/* The views that a record type gets from its declarations alone. */
#ifndef VIEWS_TABLE_VIEWS_H
#define VIEWS_TABLE_VIEWS_H

#include "views/digest/digest.h"
#include "views/table/table.h"

extern const struct subject_views table_views;
extern const struct track_ops table_tracks;

/* The type's measure at this index, or NULL past its last. */
const struct measure *type_measure(const struct record_type *type, size_t index);
/* What a record of the measure's own type adds to it. */
int64_t measured_in(const struct measure *measure, const struct record *record);

/* NULL if the recording has no record of the type to show. */
const struct record_table *digest_table(const struct digest *digest,
					const struct record_type *type);

void print_measure_lanes(struct timeline *timeline);
void print_tables(const struct page *page, const struct digest *digest);
void add_tables_json(struct json_object *report, const struct digest *digest);
void compare_measures(struct comparison *comparison);
void add_table_panes(struct hash_map *panes, const struct header *header);

#endif
