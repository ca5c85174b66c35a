/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Totals by name in bounded memory. When the table is full, its lighter half goes, so a heavy name
 * is found however late it comes, and the error that this makes is known.
 */
#ifndef UTIL_RANKING_H
#define UTIL_RANKING_H

#include <stdint.h>

#include "util/hash_map.h"

/* The first member of each value. The caller adds to the weight. */
struct ranked {
	int64_t weight;
};

/* Start with the first three members set. */
struct ranking {
	size_t limit, value_size;
	void (*release)(void *value); /* may be NULL */
	struct hash_map table;
	int64_t dropped; /* the weight of all that went */
	int64_t error;	 /* the most that any one name's weight can be short by */
};

/* As hash_map_get(). Making a value may free others. */
__attribute__((returns_nonnull)) void *ranking_get(struct ranking *ranking, const void *key,
						   size_t key_size, bool *created);

/* Heaviest first; equals stay in their order. */
void ranking_sort(struct ranking *ranking);
void ranking_clear(struct ranking *ranking);

#endif
