/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as lines of JSON. */
#ifndef RECORD_JSON_H
#define RECORD_JSON_H

#include "record/checksum.h"
#include "record/json_line.h"
#include "record/record.h"

/* Write one line. The caller checks the stream for errors. */
void record_print_json(FILE *out, const struct record *record);

/* The same for a line of a recording, whose end says what was written before it. */
void recording_print_json(FILE *out, const struct record *record, struct checksum *written);

/* Stands for every type that this version does not know. It is written as its source line is. */
extern const struct record_type foreign_type;

/*
 * Fill in a record from a parsed line, whose text and objects it borrows. Returns NULL with
 * *problem NULL for a type that this version does not know. Free both with free().
 */
struct record *record_from_json(const struct json_line *line, char **problem);

/* Add a member to an object. Absent values are left out, and text is made valid UTF-8. */
void json_add_text(struct json_object *object, const char *name, const char *text);
void json_add_number(struct json_object *object, const char *name, struct num number);

/* A new object with those members that have one of these comma-separated names, or with all. */
struct json_object *json_copy_members(struct json_object *object, const char *names);

/* Each returns the new, empty member. NAN is left out. */
struct json_object *json_add_list(struct json_object *object, const char *name);
struct json_object *json_add_item(struct json_object *list);
void json_add_real(struct json_object *object, const char *name, double value);
void json_add_flag(struct json_object *object, const char *name, bool flag);

#endif
