/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from byte strings to zeroed blocks of memory, kept in insertion order. */
#ifndef UTIL_HASH_MAP_H
#define UTIL_HASH_MAP_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
struct table {
	struct table_entry *entries;
};

void *table_find(const struct table *table, const void *key, size_t key_size);

/* The value for a key, made if there is none. created may be NULL. */
__attribute__((returns_nonnull)) void *table_get(struct table *table, const void *key,
						 size_t key_size, size_t value_size, bool *created);

/* The same, for a key made by printf(). */
__attribute__((format(printf, 4, 5), returns_nonnull)) void *
table_get_named(struct table *table, size_t value_size, bool *created, const char *format, ...);

/* A new value at the end of a table that is a list, and from which nothing is removed. */
__attribute__((returns_nonnull)) void *table_append(struct table *table, size_t value_size);

void table_remove(struct table *table, void *value);
size_t table_size(const struct table *table);
void table_sort(struct table *table, int (*compare)(const void *a, const void *b));

/* Empty the table, first calling release, if it is not NULL, on each value. */
void table_clear(struct table *table, void (*release)(void *value));

/* The value after this one, or the first after NULL. */
void *table_next(const struct table *table, const void *value);

/* The loop's body may remove the current value. */
#define table_for_each(type, value, table)                                        \
	for (__typeof__(type) *(value) = table_next(table, NULL), *value##_after; \
	     (value) && (value##_after = table_next(table, value), true); (value) = value##_after)

#endif
