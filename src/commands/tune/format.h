/* SPDX-License-Identifier: GPL-2.0-only */
/* Saved entries as JSON. Every later release must read format 1; see docs/tune.md. */
#ifndef COMMANDS_TUNE_FORMAT_H
#define COMMANDS_TUNE_FORMAT_H

#include "commands/tune/saved.h"

/* NULL if there are no entries. */
struct json_object *format_saved(const struct saved *saved);

/* Adds the entries, unless they are of another boot. Returns what is wrong, or NULL. */
const char *parse_saved(struct json_object *document, struct saved *saved);

#endif
