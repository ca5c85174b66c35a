// SPDX-License-Identifier: GPL-2.0-only
#include "util/hash_map.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "util/base.h"

#define uthash_malloc(size) xalloc(size)
#include <uthash.h>

/* The value is followed by the key. */
struct table_entry {
	UT_hash_handle hh;
	alignas(max_align_t) char value[];
};

static struct table_entry *entry_of(const void *value)
{
	return container_of(value, struct table_entry, value);
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
	struct table_entry *entry;

	HASH_FIND(hh, table->entries, key, key_size, entry);
	return entry ? entry->value : NULL;
}

void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size,
		bool *created)
{
	void *value = table_find(table, key, key_size);
	struct table_entry *entry;

	if (created)
		*created = !value;
	if (value)
		return value;
	entry = xalloc(sizeof(*entry) + value_size + key_size);
	memcpy(entry->value + value_size, key, key_size);
	HASH_ADD_KEYPTR(hh, table->entries, entry->value + value_size, key_size, entry);
	return entry->value;
}

void *table_get_named(struct table *table, size_t value_size, bool *created, const char *format,
		      ...)
{
	va_list args;
	void *value;
	char *key;

	va_start(args, format);
	key = xvasprintf(format, args);
	va_end(args);
	value = table_get(table, key, strlen(key), value_size, created);
	free(key);
	return value;
}

void *table_append(struct table *table, size_t value_size)
{
	size_t index = table_size(table);

	return table_get(table, &index, sizeof(index), value_size, NULL);
}

void table_remove(struct table *table, void *value)
{
	struct table_entry *entry = entry_of(value);

	HASH_DEL(table->entries, entry);
	free(entry);
}

size_t table_size(const struct table *table)
{
	return HASH_COUNT(table->entries);
}

void table_sort(struct table *table, int (*compare)(const void *a, const void *b))
{
#define COMPARE_VALUES(a, b) \
	compare(((struct table_entry *)(a))->value, ((struct table_entry *)(b))->value)
	HASH_SORT(table->entries, COMPARE_VALUES);
}

void table_clear(struct table *table, void (*release)(void *value))
{
	struct table_entry *entry = table->entries;

	HASH_CLEAR(hh, table->entries);
	while (entry) {
		struct table_entry *next = entry->hh.next;

		if (release)
			release(entry->value);
		free(entry);
		entry = next;
	}
}

void *table_next(const struct table *table, const void *value)
{
	struct table_entry *entry = value ? entry_of(value)->hh.next : table->entries;

	return entry ? entry->value : NULL;
}
