// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/notes.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TOTALS 256
#define MAX_TEXT_BYTES 2048

void *small_copy(const struct record *record)
{
	struct record *copy = xalloc(record->type->size);

	memcpy(copy, record, record->type->size);
	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		char **text = field_in(copy, field);

		if (field->kind == FIELD_TEXT && *text)
			*text = must_have(strndup(*text, MAX_TEXT_BYTES));
		else if (field->kind == FIELD_OBJECT)
			*(struct json_object **)field_in(copy, field) = NULL;
	}
	return copy;
}

static void free_note(void *note)
{
	record_free(((struct note *)note)->record);
}

static void add_to_total(struct topic *topic, const struct record *record)
{
	struct record *copy = small_copy(record);
	char *key = record_key(copy);
	struct note *note = ranking_get(&topic->notes, key, strlen(key), NULL);

	note->ranked.weight = add_clamped(note->ranked.weight, record_number(copy, "count").value);
	if (note->record) {
		record_accumulate(note->record, copy);
		record_free(copy);
	} else {
		note->record = copy;
	}
	free(key);
}

void notes_add(struct hash_map *topics, const struct record *record, bool listable)
{
	const struct record_type *type = record->type;
	struct topic *topic;
	struct note *note;
	bool fresh;

	if (!type->describe)
		return;
	topic = hash_map_get(topics, type->name, strlen(type->name), sizeof(*topic), &fresh);
	if (fresh)
		*topic = (struct topic){ type, .notes = { MAX_TOTALS, sizeof(*note), free_note } };
	topic->records++;
	if (!listable)
		return;
	topic->listable++;
	if (type->summary == SUMMARY_TOTALS) {
		add_to_total(topic, record);
	} else if (topic->listable <= NOTES_KEPT) {
		note = ranking_get(&topic->notes, &topic->records, sizeof(topic->records), NULL);
		note->record = small_copy(record);
	}
}

void notes_sort(struct hash_map *topics)
{
	hash_map_for_each(struct topic, topic, topics)
		ranking_sort(&topic->notes);
}

static void free_topic(void *topic)
{
	ranking_clear(&((struct topic *)topic)->notes);
}

void notes_release(struct hash_map *topics)
{
	hash_map_clear(topics, free_topic);
}
