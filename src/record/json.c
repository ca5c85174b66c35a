// SPDX-License-Identifier: GPL-2.0-only
#include "record/json.h"

#include <ctype.h>
#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "record/types/run.h"
#include "util/text.h"
#include "util/timespec.h"

const struct record_type foreign_type = { .name = "", .size = sizeof(struct record) };

void json_add_text(struct json_object *object, const char *name, const char *text)
{
	char *repaired;

	if (!text)
		return;
	repaired = repair_utf8(text);
	json_object_object_add(object, name,
			       must_have(json_object_new_string(repaired ? repaired : text)));
	free(repaired);
}

void json_add_number(struct json_object *object, const char *name, struct num number)
{
	if (number.known)
		json_object_object_add(object, name,
				       must_have(json_object_new_int64(number.value)));
}

struct json_object *json_add_list(struct json_object *object, const char *name)
{
	struct json_object *list = must_have(json_object_new_array());

	json_object_object_add(object, name, list);
	return list;
}

struct json_object *json_add_item(struct json_object *list)
{
	struct json_object *item = must_have(json_object_new_object());

	json_object_array_add(list, item);
	return item;
}

void json_add_real(struct json_object *object, const char *name, double value)
{
	if (isfinite(value))
		json_object_object_add(object, name,
				       must_have(json_object_new_double_s(
					       value, format_text("%.9g", value).text)));
}

void json_add_flag(struct json_object *object, const char *name, bool flag)
{
	json_object_object_add(object, name, must_have(json_object_new_boolean(flag)));
}

static void add_wall_time(struct json_object *object, int64_t wall_ns)
{
	struct timespec wall = timespec_of(wall_ns);
	char text[64];
	struct tm parts;
	size_t used =
		strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", gmtime_r(&wall.tv_sec, &parts));

	snprintf(text + used, sizeof(text) - used, ".%09ldZ", wall.tv_nsec);
	json_add_text(object, "time", text);
}

#define WHOLE_MINUTES_LENGTH (sizeof("2026-01-01T00:00:") - 1)

/* slowpath writes "Z", but a tool that rewrites the file may give local time. */
static int64_t zone_offset_ns(const char *zone)
{
	struct tm parts = { 0 };

	return *zone != 'Z' && strptime(zone, "%z", &parts) ? parts.tm_gmtoff * NSEC_PER_SEC : 0;
}

/* Most records share their minute with the one before, and strptime() is slow. */
static int64_t parse_wall_time(const char *text)
{
	static __thread char known[WHOLE_MINUTES_LENGTH + 1];
	static __thread int64_t known_ns;
	int64_t rest_ns;

	if (!*known || strncmp(known, text, WHOLE_MINUTES_LENGTH) != 0) {
		struct tm parts = { 0 };
		int64_t ns;

		if (strlen(text) < WHOLE_MINUTES_LENGTH ||
		    strptime(text, "%Y-%m-%dT%H:%M:", &parts) != text + WHOLE_MINUTES_LENGTH ||
		    __builtin_mul_overflow(timegm(&parts), NSEC_PER_SEC, &ns))
			return 0;
		memcpy(known, text, WHOLE_MINUTES_LENGTH);
		known_ns = ns;
	}
	text += WHOLE_MINUTES_LENGTH;
	if (!isdigit((unsigned char)text[0]) || !isdigit((unsigned char)text[1]))
		return 0;
	rest_ns = ((text[0] - '0') * 10 + text[1] - '0') * NSEC_PER_SEC;
	text += 2;
	text += *text == '.';
	for (int64_t scale = NSEC_PER_SEC / 10; *text >= '0' && *text <= '9'; scale /= 10)
		rest_ns += (*text++ - '0') * scale;
	return add_clamped(known_ns, rest_ns - zone_offset_ns(text));
}

static void add_field(struct json_object *object, const struct field *field, const void *slot)
{
	const struct num *number = slot;

	switch (field->kind) {
	case FIELD_INTEGER:
		json_add_number(object, field->name, *number);
		break;
	case FIELD_BOOLEAN:
		if (number->known)
			json_object_object_add(object, field->name,
					       json_object_new_boolean(number->value != 0));
		break;
	case FIELD_TEXT:
		json_add_text(object, field->name, *(char **)slot);
		break;
	case FIELD_OBJECT:
		if (*(struct json_object **)slot)
			json_object_object_add(object, field->name,
					       json_object_get(*(struct json_object **)slot));
		break;
	case FIELD_HISTOGRAM:
		if (((const struct histogram *)slot)->known)
			json_object_object_add(object, field->name,
					       histogram_to_json(field->histogram, slot));
		break;
	}
}

/* JSON allows DEL, C1 controls and direction marks in strings, but terminals act on them. */
static void print_line(FILE *out, const char *json)
{
	const char *plain = json;

	while (*json) {
		uint32_t code_point = 0;
		int length = (unsigned char)*json < 0x7f ? 0 : utf8_decode(json, &code_point);

		if (length && is_control(code_point)) {
			fprintf(out, "%.*s\\u%04x", (int)(json - plain), plain, code_point);
			plain = json + length;
		}
		json += length ? length : 1;
	}
	fprintf(out, "%s\n", plain);
}

/*
 * A record that was made from another's times has that one's source, and inherits nothing from it.
 */
static bool was_read(const struct record *record)
{
	return record->source &&
	       (record->type == &foreign_type ||
		same_text(json_line_member(record->source, "type").text, record->type->name));
}

static void add_known(struct json_object *object, const struct record *record)
{
	const struct record_type *type = record->type;

	json_add_text(object, "type", type->name);
	json_add_number(object, "time_ns", NUM(record->time_ns));
	add_wall_time(object, record->wall_ns);
	for (const struct field *field = type->fields; field < type->fields + type->field_count;
	     field++) {
		struct json_member read = { 0 };

		/* A later version's buckets may be finer than ours. */
		if (field->kind == FIELD_HISTOGRAM && was_read(record))
			read = json_line_member(record->source, field->name);
		if (read.kind == JSON_OBJECT)
			json_object_object_add(object, field->name,
					       json_line_value(record->source, &read));
		else
			add_field(object, field, field_in(record, field));
	}
}

/* What a later version wrote is passed on. */
static void add_unknown(struct json_object *object, const struct record *record)
{
	const struct json_line *line = record->source;
	const struct record_type *type = record->type;

	for (size_t i = 0; i < line->count; i++) {
		const struct json_member *member = &line->members[i];
		char *repaired;

		if (json_object_object_get_ex(object, member->name, NULL) ||
		    field_named(type, member->name))
			continue;
		repaired = repair_utf8(member->name);
		json_object_object_add(object, repaired ? repaired : member->name,
				       json_line_value(line, member));
		free(repaired);
	}
}

/* The checksum may be NULL. */
static void print_record(FILE *out, const struct record *record, struct checksum *written)
{
	struct json_object *object = must_have(json_object_new_object());

	if (record->type != &foreign_type)
		add_known(object, record);
	if (was_read(record))
		add_unknown(object, record);
	if (written)
		checksum_add_object(written, object);
	print_line(out, must_have((void *)json_object_to_json_string_ext(
				object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)));
	json_object_put(object);
}

void record_print_json(FILE *out, const struct record *record)
{
	print_record(out, record, NULL);
}

void recording_print_json(FILE *out, const struct record *record, struct checksum *written)
{
	struct end end;

	if (record->type == &end_type) {
		end = *(const struct end *)record;
		end.records = NUM(written->records);
		end.checksum = NUM(written->crc);
		record = &end.record;
	}
	print_record(out, record, record->type == &verdict_type ? NULL : written);
}

/* Returns what the value should have been, or NULL. */
static const char *read_field(const struct json_member *value, const struct field *field,
			      void *slot)
{
	switch (field->kind) {
	case FIELD_INTEGER:
		*(struct num *)slot = NUM(value->integer);
		if (value->kind != JSON_INTEGER)
			return "a whole number";
		return field->flags & SUM && value->integer < 0 ? "zero or more" : NULL;
	case FIELD_BOOLEAN:
		*(struct num *)slot = NUM(value->integer);
		return value->kind == JSON_BOOLEAN ? NULL : "true or false";
	case FIELD_TEXT:
		*(const char **)slot = value->text;
		return value->kind == JSON_TEXT ? NULL : "a string";
	case FIELD_OBJECT:
		*(struct json_object **)slot = value->object;
		return value->kind == JSON_OBJECT ? NULL : "an object";
	case FIELD_HISTOGRAM:
		if (value->kind != JSON_OBJECT)
			return "an object";
		*(struct histogram *)slot = histogram_from_json(field->histogram, value->object);
		break;
	}
	return NULL;
}

/* Members come in the order of the fields unless the file was rewritten, so look there first. */
static const struct field *find_field(const struct record_type *type, const char *name,
				      size_t *next)
{
	for (size_t tried = 0; tried < type->field_count; tried++) {
		const struct field *field = &type->fields[*next];

		*next = *next + 1 < type->field_count ? *next + 1 : 0;
		if (*field->name == *name && !strcmp(field->name, name))
			return field;
	}
	return NULL;
}

static bool is_present(const struct record *record, const struct field *field)
{
	const void *slot = field_in(record, field);

	if (field->kind == FIELD_HISTOGRAM)
		return ((const struct histogram *)slot)->known;
	return field->kind == FIELD_TEXT     ? *(char **)slot != NULL
	       : field->kind == FIELD_OBJECT ? *(struct json_object **)slot != NULL
					     : ((struct num *)slot)->known;
}

static char *read_fields(const struct json_line *line, struct record *record)
{
	const struct record_type *type = record->type;
	size_t next = 0;

	record->time_ns = -1;
	for (size_t i = 0; i < line->count; i++) {
		const struct json_member *value = &line->members[i];
		const char *name = value->name;
		const struct field *field;
		const char *expected;

		if (*name == 't' && !strcmp(name, "type"))
			continue;
		if (*name == 't' && !strcmp(name, "time_ns"))
			record->time_ns = value->kind == JSON_INTEGER ? value->integer : -1;
		else if (*name == 't' && !strcmp(name, "time"))
			record->wall_ns = value->text ? parse_wall_time(value->text) : 0;
		else if ((field = find_field(type, name, &next)) &&
			 (expected = read_field(value, field, field_in(record, field))))
			return xasprintf("\"%s\" must be %s", field->name, expected);
	}
	if (record->time_ns < 0)
		return xasprintf("this %s record has no valid \"time_ns\"", type->name);
	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].flags & REQUIRED && !is_present(record, &type->fields[i]))
			return xasprintf("this %s record has no \"%s\"", type->name,
					 type->fields[i].name);
	return NULL;
}

struct record *record_from_json(const struct json_line *line, char **problem)
{
	const char *name = json_line_member(line, "type").text;
	const struct record_type *type;
	struct record *record;

	*problem = NULL;
	if (!name) {
		*problem = xstrdup("this line has no \"type\"");
		return NULL;
	}
	type = record_type_named(name);
	if (!type)
		return NULL;
	record = xalloc(type->size);
	record->type = type;
	*problem = read_fields(line, record);
	if (!*problem)
		return record;
	free(record);
	return NULL;
}

struct json_object *json_copy_members(struct json_object *object, const char *names)
{
	struct json_object *copy = must_have(json_object_new_object());

	if (!object)
		return copy;
	json_object_object_foreach(object, name, value)
		if (!names || list_has(names, ",", name))
			json_object_object_add(copy, name, json_object_get(value));
	return copy;
}
