/* SPDX-License-Identifier: GPL-2.0-only */
/* Prometheus's text format, version 0.0.4. */
#ifndef COMMANDS_SERVE_EXPOSITION_H
#define COMMANDS_SERVE_EXPOSITION_H

#include "record/record.h"
#include "util/units.h"

struct metric_family {
	const char *name, *type;
	const char *labels; /* their names, space-separated */
	const char *help;
};

/* The HELP and TYPE lines; or a row of the manual's table. */
void print_family(FILE *out, const struct metric_family *family);
void print_family_reference(FILE *out, const struct metric_family *family);

/* Add name="value" to a list from the heap. The value may be any bytes; NULL or "" adds nothing. */
void append_label(char **labels, const char *name, const char *value);

/* The named fields of a record as such a list. names is space-separated, or NULL for none. */
__attribute__((returns_nonnull)) char *record_labels(const struct record *record,
						     const char *names);

/* labels may be NULL. Nanoseconds are printed as seconds. */
void print_sample(FILE *out, const char *name, const char *labels, int64_t value, bool is_ns);

/* Exactly, and with no trailing zeros. */
struct text64 show_seconds(int64_t ns);

#endif
