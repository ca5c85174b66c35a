/* SPDX-License-Identifier: GPL-2.0-only */
/* Records that have no chart of their own, in the words that the record table gives them. */
#ifndef VIEWS_DIGEST_NOTES_H
#define VIEWS_DIGEST_NOTES_H

#include "record/record.h"
#include "util/ranking.h"

#define NOTES_KEPT 20

/* The first few of one type, or for a type that is summed, its largest totals. */
struct topic {
	const struct record_type *type;
	int64_t records, listable;
	struct ranking notes;
};

struct note {
	struct ranked ranked;
	struct record *record;
};

/* topics is a table of struct topic, in order of first appearance. Any record is counted. */
void notes_add(struct hash_map *topics, const struct record *record, bool listable);
void notes_sort(struct hash_map *topics);
void notes_release(struct hash_map *topics);

/* A copy whose texts are cut to a few kilobytes and that has no objects: a line may be 1 MiB. */
__attribute__((returns_nonnull)) void *small_copy(const struct record *record);

#endif
