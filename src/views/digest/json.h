/* SPDX-License-Identifier: GPL-2.0-only */
/* A report or a comparison as one line of JSON, with the type and times that every record has. */
#ifndef VIEWS_DIGEST_JSON_H
#define VIEWS_DIGEST_JSON_H

#include <json-c/json.h>

#include "record/json.h"
#include "views/digest/digest.h"

#define NAMES_LISTED 1000

/* The record's texts, numbers and flags. */
void add_fields(struct json_object *object, const struct record *record);

/* What was recorded, where and for how long. */
struct json_object *describe_run(const struct digest *digest);

/* Its verdicts and totals too. */
struct json_object *describe_digest(const struct digest *digest);

/* Print an object's members as a record of the time at which the digest ends, and free it. */
void print_json_line(const char *type, const struct digest *digest, struct json_object *members);

#endif
