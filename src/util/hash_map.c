// SPDX-License-Identifier: GPL-2.0-only
#include "util/hash_map.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "util/base.h"

#define uthash_malloc(size) xalloc(size)
#include <uthash.h>

/* The value is followed by the key. */
struct hash_map_entry {
	UT_hash_handle hh;
	alignas(max_align_t) char value[];
};

static struct hash_map_entry *entry_of(const void *value)
{
	return container_of(value, struct hash_map_entry, value);
}

void *hash_map_find(const struct hash_map *map, const void *key, size_t key_size)
{
	struct hash_map_entry *entry;

	HASH_FIND(hh, map->entries, key, key_size, entry);
	return entry ? entry->value : NULL;
}

void *hash_map_get(struct hash_map *map, const void *key, size_t key_size, size_t value_size,
		   bool *created)
{
	void *value = hash_map_find(map, key, key_size);
	struct hash_map_entry *entry;

	if (created)
		*created = !value;
	if (value)
		return value;
	entry = xalloc(sizeof(*entry) + value_size + key_size);
	memcpy(entry->value + value_size, key, key_size);
	HASH_ADD_KEYPTR(hh, map->entries, entry->value + value_size, key_size, entry);
	return entry->value;
}

void *hash_map_get_named(struct hash_map *map, size_t value_size, bool *created, const char *format,
			 ...)
{
	va_list args;
	void *value;
	char *key;

	va_start(args, format);
	key = xvasprintf(format, args);
	va_end(args);
	value = hash_map_get(map, key, strlen(key), value_size, created);
	free(key);
	return value;
}

void *hash_map_append(struct hash_map *map, size_t value_size)
{
	size_t index = hash_map_size(map);

	return hash_map_get(map, &index, sizeof(index), value_size, NULL);
}

void hash_map_remove(struct hash_map *map, void *value)
{
	struct hash_map_entry *entry = entry_of(value);

	HASH_DEL(map->entries, entry);
	free(entry);
}

size_t hash_map_size(const struct hash_map *map)
{
	return HASH_COUNT(map->entries);
}

void hash_map_sort(struct hash_map *map, int (*compare)(const void *a, const void *b))
{
#define COMPARE_VALUES(a, b) \
	compare(((struct hash_map_entry *)(a))->value, ((struct hash_map_entry *)(b))->value)
	HASH_SORT(map->entries, COMPARE_VALUES);
}

void hash_map_clear(struct hash_map *map, void (*release)(void *value))
{
	struct hash_map_entry *entry = map->entries;

	HASH_CLEAR(hh, map->entries);
	while (entry) {
		struct hash_map_entry *next = entry->hh.next;

		if (release)
			release(entry->value);
		free(entry);
		entry = next;
	}
}

void *hash_map_next(const struct hash_map *map, const void *value)
{
	struct hash_map_entry *entry = value ? entry_of(value)->hh.next : map->entries;

	return entry ? entry->value : NULL;
}
