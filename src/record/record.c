// SPDX-License-Identifier: GPL-2.0-only
#include "record/record.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

const struct record_type *record_type_named(const char *name)
{
	for (const struct record_type *const *type = record_types; *type; type++)
		if (!strcmp((*type)->name, name))
			return *type;
	return NULL;
}

const struct field *field_named(const struct record_type *type, const char *name)
{
	for (size_t i = 0; i < type->field_count; i++)
		if (!strcmp(type->fields[i].name, name))
			return &type->fields[i];
	return NULL;
}

void *field_flagged(const struct record *record, enum field_flags flag)
{
	for (size_t i = 0; i < record->type->field_count; i++)
		if (record->type->fields[i].flags & flag)
			return field_in(record, &record->type->fields[i]);
	return NULL;
}

struct num record_number(const struct record *record, const char *name)
{
	const struct field *field = field_named(record->type, name);

	if (!field || (field->kind != FIELD_INTEGER && field->kind != FIELD_BOOLEAN))
		return (struct num){ 0 };
	return *(struct num *)field_in(record, field);
}

const char *record_text(const struct record *record, const char *name)
{
	const struct field *field = field_named(record->type, name);

	return field && field->kind == FIELD_TEXT ? *(char **)field_in(record, field) : NULL;
}

const char *record_signal(const struct record *record)
{
	const struct record_type *type = record->type;

	if (type->signal_of)
		return type->signal_of(record);
	return type->signal ? type->signal : type->probe;
}

int64_t record_events(const struct record *record)
{
	struct num count = record_number(record, "count");

	return count.known ? count.value : 1;
}

void *record_copy(const struct record *record)
{
	const struct record_type *type = record->type;
	struct record *copy = xalloc(type->size);

	memcpy(copy, record, type->size);
	copy->source = NULL;
	for (size_t i = 0; i < type->field_count; i++) {
		void *slot = field_in(copy, &type->fields[i]);

		if (type->fields[i].kind == FIELD_TEXT)
			*(char **)slot = xstrdup(*(char **)slot);
		else if (type->fields[i].kind == FIELD_OBJECT)
			json_object_get(*(struct json_object **)slot);
	}
	return copy;
}

void record_free(void *copy)
{
	struct record *record = copy;

	for (size_t i = 0; record && i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];

		if (field->kind == FIELD_TEXT)
			free(*(char **)field_in(record, field));
		else if (field->kind == FIELD_OBJECT)
			json_object_put(*(struct json_object **)field_in(record, field));
	}
	free(record);
}

void record_free_at(void *slot)
{
	void *copy;

	memcpy(&copy, slot, sizeof(copy));
	record_free(copy);
}

void record_keep(void *slot, const struct record *record)
{
	void *copy = record_copy(record);

	record_free_at(slot);
	memcpy(slot, &copy, sizeof(copy));
}

void record_accumulate(struct record *total, const struct record *record)
{
	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		struct num *sum = field_in(total, field), *part = field_in(record, field);

		if (!(field->flags & (SUM | PEAK | LATEST)))
			continue;
		if (field->kind == FIELD_HISTOGRAM)
			histogram_add(field_in(total, field), field_in(record, field));
		else if (part->known && field->flags & SUM)
			*sum = NUM(add_clamped(sum->value, part->value));
		else if (part->known &&
			 (field->flags & LATEST || !sum->known || part->value > sum->value))
			*sum = *part;
	}
}

char *record_key(const struct record *record)
{
	char *key = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&key, &size));

	fputs(record->type->name, out);
	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		const void *slot = field_in(record, field);

		if (!(field->flags & KEY))
			continue;
		fputc(' ', out);
		if (field->kind == FIELD_TEXT && *(char **)slot)
			fprintf(out, "%zu:%s", strlen(*(char **)slot), *(char **)slot);
		else if (field->kind != FIELD_TEXT && ((struct num *)slot)->known)
			fprintf(out, "%" PRId64, ((struct num *)slot)->value);
	}
	fclose(out);
	return must_have(key);
}
