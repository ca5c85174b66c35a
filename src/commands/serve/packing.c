// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/packing.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

/*
 * Each record is its type and times, then its fields. A field starts with a byte that is 0 if it is
 * absent. For a number that byte is 1 more than the count of its significant bytes, which follow.
 * Text follows with its NUL, an object as JSON, and a histogram as a number for each bucket.
 */

#define HEAD_BYTES offsetof(struct record, source)

static void put(struct packed *packed, const void *data, size_t size)
{
	if (packed->size + size > packed->capacity) {
		packed->capacity = (packed->size + size) * 3 / 2;
		packed->bytes = must_have(realloc(packed->bytes, packed->capacity));
	}
	memcpy(packed->bytes + packed->size, data, size);
	packed->size += size;
}

static void put_number(struct packed *packed, struct num number)
{
	unsigned char bytes[1 + sizeof(number.value)];
	size_t length = 1;

	for (uint64_t rest = number.known ? number.value : 0; rest; rest >>= 8)
		bytes[length++] = rest;
	bytes[0] = number.known ? length : 0;
	put(packed, bytes, length);
}

static void put_text(struct packed *packed, const char *text)
{
	put(packed, &(char){ text != NULL }, 1);
	if (text)
		put(packed, text, strlen(text) + 1);
}

static void put_object(struct packed *packed, struct json_object *object)
{
	put_text(packed,
		 object ? json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN) : NULL);
}

static void put_histogram(struct packed *packed, const struct histogram *histogram, size_t buckets)
{
	put(packed, &histogram->known, 1);
	for (size_t i = 0; histogram->known && i < buckets; i++)
		put_number(packed, NUM(histogram->counts[i]));
}

size_t pack_record(struct packed *packed, const struct record *record)
{
	size_t before = packed->size;

	put(packed, record, HEAD_BYTES);
	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		const void *slot = field_in(record, field);

		if (field->kind == FIELD_TEXT)
			put_text(packed, *(char **)slot);
		else if (field->kind == FIELD_OBJECT)
			put_object(packed, *(struct json_object **)slot);
		else if (field->kind == FIELD_HISTOGRAM)
			put_histogram(packed, slot, field->histogram->buckets);
		else
			put_number(packed, *(struct num *)slot);
	}
	return packed->size - before;
}

void packed_trim(struct packed *packed)
{
	if (packed->size)
		packed->bytes = must_have(realloc(packed->bytes, packed->size));
	packed->capacity = packed->size;
}

static int64_t take_number(const char **at)
{
	int length = *(*at)++ - 1;
	uint64_t value = 0;

	for (int i = 0; i < length; i++)
		value |= (uint64_t)(unsigned char)*(*at)++ << 8 * i;
	return (int64_t)value;
}

static const char *take_histogram(const char *at, struct histogram *histogram, size_t buckets)
{
	histogram->known = true;
	for (size_t i = 0; i < buckets; i++)
		histogram->counts[i] = take_number(&at);
	return at;
}

static const char *take_field(const char *at, const struct field *field, void *slot)
{
	const char *body = at + 1;

	if (!*at)
		return body;
	if (field->kind == FIELD_HISTOGRAM)
		return take_histogram(body, slot, field->histogram->buckets);
	if (field->kind == FIELD_TEXT) {
		*(const char **)slot = body;
	} else if (field->kind == FIELD_OBJECT) {
		*(struct json_object **)slot = json_tokener_parse(body);
	} else {
		*(struct num *)slot = NUM(take_number(&at));
		return at;
	}
	return body + strlen(body) + 1;
}

int packed_for_each(const struct packed *packed, packed_visitor *visit, void *context)
{
	int result = 0;

	for (size_t done = 0, size; !result && done < packed->size; done += size) {
		const char *start = packed->bytes + done, *at = start + HEAD_BYTES;
		struct record head = { 0 }, *record;

		memcpy(&head, start, HEAD_BYTES);
		record = xalloc(head.type->size);
		*record = head;
		for (size_t i = 0; i < head.type->field_count; i++)
			at = take_field(at, &head.type->fields[i],
					field_in(record, &head.type->fields[i]));
		size = at - start;
		result = visit(context, record, size);
		for (size_t i = 0; i < head.type->field_count; i++)
			if (head.type->fields[i].kind == FIELD_OBJECT)
				json_object_put(*(struct json_object **)field_in(
					record, &head.type->fields[i]));
		free(record);
	}
	return result;
}
