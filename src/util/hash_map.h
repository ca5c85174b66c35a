/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash map from byte strings to zeroed blocks of memory, kept in insertion order. */
#ifndef UTIL_HASH_MAP_H
#define UTIL_HASH_MAP_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
struct hash_map {
	struct hash_map_entry *entries;
};

void *hash_map_find(const struct hash_map *map, const void *key, size_t key_size);

/* The value for a key, made if there is none. created may be NULL. */
__attribute__((returns_nonnull)) void *hash_map_get(struct hash_map *map, const void *key,
						    size_t key_size, size_t value_size,
						    bool *created);

/* The same, for a key made by printf(). */
__attribute__((format(printf, 4, 5), returns_nonnull)) void *
hash_map_get_named(struct hash_map *map, size_t value_size, bool *created, const char *format, ...);

/* A new value at the end of a map that is a list, and from which nothing is removed. */
__attribute__((returns_nonnull)) void *hash_map_append(struct hash_map *map, size_t value_size);

void hash_map_remove(struct hash_map *map, void *value);
size_t hash_map_size(const struct hash_map *map);
void hash_map_sort(struct hash_map *map, int (*compare)(const void *a, const void *b));

/* Empty the map, first calling release, if it is not NULL, on each value. */
void hash_map_clear(struct hash_map *map, void (*release)(void *value));

/* The value after this one, or the first after NULL. */
void *hash_map_next(const struct hash_map *map, const void *value);

/* The loop's body may remove the current value. */
#define hash_map_for_each(type, value, map)                                        \
	for (__typeof__(type) *(value) = hash_map_next(map, NULL), *value##_after; \
	     (value) && (value##_after = hash_map_next(map, value), true);         \
	     (value) = value##_after)

#endif
