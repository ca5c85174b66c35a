/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A line of JSON as a flat list of members. Building json-c's tree for every line would take nine
 * tenths of the time of reading a recording, so the plain lines that fill one are scanned in place.
 */
#ifndef RECORD_JSON_LINE_H
#define RECORD_JSON_LINE_H

#include "util/base.h"

enum json_kind {
	JSON_NULL,
	JSON_BOOLEAN,
	JSON_INTEGER, /* also a whole number with a point or an exponent, as jq writes large ones */
	JSON_TEXT,
	JSON_OBJECT,
	JSON_OTHER,
};

struct json_member {
	const char *name;
	enum json_kind kind;
	int64_t integer;
	const char *text;
	struct json_object *object;
};

/* Starts zeroed. What it holds is good until the next line. */
struct json_line {
	struct json_member *members;
	size_t count, capacity;
	char *text;
	size_t text_size;
	struct json_object *tree;
};

/* Takes only strings without escapes, integers, booleans and objects of integers. */
bool json_line_parse_plain(struct json_line *line, const char *text, size_t length);
bool json_line_parse_any(struct json_line *line, const char *text, size_t length);

/* Returns whether the text is one JSON object. */
static inline bool json_line_parse(struct json_line *line, const char *text, size_t length)
{
	return json_line_parse_plain(line, text, length) || json_line_parse_any(line, text, length);
}

void json_line_copy(struct json_line *copy, const struct json_line *line);
void json_line_release(struct json_line *line);

/* A member's value, with its text made valid UTF-8. The caller owns a reference to it. */
struct json_object *json_line_value(const struct json_line *line, const struct json_member *member);

/* What reading this value from a line would give. It borrows the name and the value. */
struct json_member json_member_of(const char *name, struct json_object *value);

/* JSON_NULL if there is none. */
struct json_member json_line_member(const struct json_line *line, const char *name);

#endif
