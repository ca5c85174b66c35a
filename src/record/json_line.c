// SPDX-License-Identifier: GPL-2.0-only
#include "record/json_line.h"

#include <json-c/json.h>
#include <json-c/json_visit.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define MAX_DIGITS 19 /* that always fit in 64 bits, unsigned */

static void add_member(struct json_line *line, struct json_member member)
{
	if (line->count == line->capacity) {
		line->capacity = 2 * line->capacity + 32;
		line->members =
			must_have(reallocarray(line->members, line->capacity, sizeof(member)));
	}
	line->members[line->count++] = member;
}

static void forget_members(struct json_line *line)
{
	for (size_t i = 0; i < line->count; i++)
		if (line->members[i].object)
			json_object_put(line->members[i].object);
	line->count = 0;
	json_object_put(line->tree);
	line->tree = NULL;
}

/* Each scan_ function returns the text after what it read, or NULL if that is not plain. */

static char *skip_blanks(char *at)
{
	while (*at == ' ' || *at == '\r')
		at++;
	return at;
}

static char *scan_string(char *at, const char **text)
{
	if (*at != '"')
		return NULL;
	*text = ++at;
	while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
		at++;
	if (*at != '"')
		return NULL;
	*at = '\0';
	return at + 1;
}

static char *scan_integer(char *at, int64_t *integer)
{
	bool negative = *at == '-';
	char *first = at + negative;
	uint64_t size = 0;

	for (at = first; *at >= '0' && *at <= '9' && at - first < MAX_DIGITS; at++)
		size = size * 10 + (*at - '0');
	if (at == first || size > INT64_MAX || (*first == '0' && at - first > 1))
		return NULL;
	*integer = negative ? -(int64_t)size : (int64_t)size;
	return at;
}

/* The bracket or comma before a member, its name and its colon. */
static char *scan_name(char *at, char before, const char **name)
{
	at = *at == before ? scan_string(skip_blanks(at + 1), name) : NULL;
	return at && *at == ':' ? skip_blanks(at + 1) : NULL;
}

static char *scan_counts(char *at, struct json_object *counts)
{
	for (char before = '{'; *at != '}'; before = ',') {
		const char *name;
		int64_t count;

		at = scan_name(at, before, &name);
		at = at ? scan_integer(at, &count) : NULL;
		if (!at)
			return NULL;
		json_object_object_add(counts, name, must_have(json_object_new_int64(count)));
	}
	return at + 1;
}

static char *scan_value(char *at, struct json_member *member)
{
	switch (*at) {
	case '"':
		member->kind = JSON_TEXT;
		return scan_string(at, &member->text);
	case '{':
		member->kind = JSON_OBJECT;
		member->object = must_have(json_object_new_object());
		return at[1] == '}' ? at + 2 : scan_counts(at, member->object);
	case 't':
		member->kind = JSON_BOOLEAN;
		member->integer = true;
		return strncmp(at, "true", 4) ? NULL : at + 4;
	case 'f':
		member->kind = JSON_BOOLEAN;
		return strncmp(at, "false", 5) ? NULL : at + 5;
	default:
		member->kind = JSON_INTEGER;
		return scan_integer(at, &member->integer);
	}
}

bool json_line_parse_plain(struct json_line *line, const char *text, size_t length)
{
	char before = '{', *at;

	forget_members(line);
	if (line->text_size <= length) {
		free(line->text);
		line->text_size = 2 * length + 1;
		line->text = xalloc(line->text_size);
	}
	at = memcpy(line->text, text, length);
	at[length] = '\0';
	do {
		struct json_member member = { 0 };

		at = scan_name(at, before, &member.name);
		if (!at)
			return false;
		at = scan_value(at, &member);
		add_member(line, member);
		before = ',';
	} while (at && *at != '}');
	return at && skip_blanks(at + 1) == line->text + length;
}

/* Objects are written out again as they are, so their text must be valid. */
static int repair_string(struct json_object *value, int flags, struct json_object *parent,
			 const char *name, size_t *index, void *context)
{
	char *repaired = json_object_is_type(value, json_type_string)
				 ? repair_utf8(json_object_get_string(value))
				 : NULL;

	if (repaired)
		json_object_set_string(value, repaired);
	free(repaired);
	return JSON_C_VISIT_RETURN_CONTINUE;
}

struct json_member json_member_of(const char *name, struct json_object *value)
{
	double real;

	switch (json_object_get_type(value)) {
	case json_type_boolean:
		return (struct json_member){ name, JSON_BOOLEAN, json_object_get_boolean(value) };
	case json_type_int:
		return (struct json_member){ name, JSON_INTEGER, json_object_get_int64(value) };
	case json_type_double:
		real = json_object_get_double(value);
		if (real > -9.2e18 && real < 9.2e18 && real == (double)(int64_t)real)
			return (struct json_member){ name, JSON_INTEGER, (int64_t)real };
		return (struct json_member){ name, JSON_OTHER };
	case json_type_string:
		return (struct json_member){ name, JSON_TEXT,
					     .text = json_object_get_string(value) };
	case json_type_object:
		return (struct json_member){ name, JSON_OBJECT, .object = value };
	default:
		return (struct json_member){ name, JSON_OTHER };
	}
}

static struct json_object *parse_tree(const char *text, size_t length)
{
	struct json_tokener *tokener = must_have(json_tokener_new());
	struct json_object *tree;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	tree = json_tokener_parse_ex(tokener, text, (int)length);
	if (json_tokener_get_parse_end(tokener) != length) {
		json_object_put(tree);
		tree = NULL;
	}
	json_tokener_free(tokener);
	return tree;
}

static void list_members(struct json_line *line)
{
	json_object_object_foreach(line->tree, name, value) {
		struct json_member member = json_member_of(name, value);

		if (member.object) {
			json_c_visit(member.object, 0, repair_string, NULL);
			member.object = json_object_get(member.object);
		}
		if (value)
			add_member(line, member);
	}
}

bool json_line_parse_any(struct json_line *line, const char *text, size_t length)
{
	forget_members(line);
	line->tree = memchr(text, '\0', length) ? NULL : parse_tree(text, length);
	if (!json_object_is_type(line->tree, json_type_object))
		return false;
	list_members(line);
	return true;
}

struct json_object *json_line_value(const struct json_line *line, const struct json_member *member)
{
	struct json_object *value;

	if (line->tree)
		value = json_object_get(json_object_object_get(line->tree, member->name));
	else if (member->kind == JSON_TEXT)
		value = json_object_new_string(member->text);
	else if (member->kind == JSON_BOOLEAN)
		value = json_object_new_boolean(member->integer != 0);
	else if (member->kind == JSON_INTEGER)
		value = json_object_new_int64(member->integer);
	else
		value = json_object_get(member->object);
	json_c_visit(value, 0, repair_string, NULL);
	return value;
}

void json_line_copy(struct json_line *copy, const struct json_line *line)
{
	forget_members(copy);
	copy->tree = must_have(json_object_new_object());
	for (size_t i = 0; i < line->count; i++)
		json_object_object_add(copy->tree, line->members[i].name,
				       json_line_value(line, &line->members[i]));
	list_members(copy);
}

void json_line_release(struct json_line *line)
{
	forget_members(line);
	free(line->members);
	free(line->text);
	*line = (struct json_line){ 0 };
}

struct json_member json_line_member(const struct json_line *line, const char *name)
{
	for (size_t i = 0; i < line->count; i++)
		if (!strcmp(line->members[i].name, name))
			return line->members[i];
	return (struct json_member){ name };
}
