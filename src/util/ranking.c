// SPDX-License-Identifier: GPL-2.0-only
#include "util/ranking.h"

#include "util/base.h"

static int heaviest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

void ranking_sort(struct ranking *ranking)
{
	hash_map_sort(&ranking->table, heaviest_first);
}

static void drop_lighter_half(struct ranking *ranking)
{
	size_t place = 0;

	ranking_sort(ranking);
	hash_map_for_each(struct ranked, value, &ranking->table) {
		if (place++ < ranking->limit / 2)
			continue;
		if (place == ranking->limit / 2 + 1)
			ranking->error = add_clamped(ranking->error, value->weight);
		ranking->dropped = add_clamped(ranking->dropped, value->weight);
		if (ranking->release)
			ranking->release(value);
		hash_map_remove(&ranking->table, value);
	}
}

void *ranking_get(struct ranking *ranking, const void *key, size_t key_size, bool *created)
{
	if (hash_map_size(&ranking->table) >= ranking->limit &&
	    !hash_map_find(&ranking->table, key, key_size))
		drop_lighter_half(ranking);
	return hash_map_get(&ranking->table, key, key_size, ranking->value_size, created);
}

void ranking_clear(struct ranking *ranking)
{
	hash_map_clear(&ranking->table, ranking->release);
}
