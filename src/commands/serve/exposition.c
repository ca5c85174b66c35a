// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/exposition.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

void print_family(FILE *out, const struct metric_family *family)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
		family->type);
}

void print_family_reference(FILE *out, const struct metric_family *family)
{
	fprintf(out, "| `%s` | %s | %s | %s |\n", family->name, family->type, family->labels,
		family->help);
}

void append_label(char **labels, const char *name, const char *value)
{
	char *inert, *quoted, *to;

	if (!value || !*value)
		return;
	/* That leaves valid UTF-8 with no line break, which is safe in an alert's text as well. */
	inert = inert_text(value);
	quoted = to = xalloc(2 * strlen(inert) + 1);
	for (const char *from = inert; *from; *to++ = *from++)
		if (*from == '\\' || *from == '"')
			*to++ = '\\';
	append(labels, "%s%s=\"%s\"", *labels && **labels ? "," : "", name, quoted);
	free(quoted);
	free(inert);
}

char *record_labels(const struct record *record, const char *names)
{
	char *labels = xalloc(1), digits[24];

	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		const struct num *number = field_in(record, field);

		if (!list_has(names, " ", field->name))
			continue;
		if (field->kind == FIELD_TEXT) {
			append_label(&labels, field->name, *(char **)field_in(record, field));
		} else if (number->known) {
			snprintf(digits, sizeof(digits), "%" PRId64, number->value);
			append_label(&labels, field->name, digits);
		}
	}
	return labels;
}

struct text64 show_seconds(int64_t ns)
{
	struct text64 words;
	int length = snprintf(words.text, sizeof(words.text), "%s%" PRId64 ".%09" PRId64,
			      ns < 0 ? "-" : "", magnitude(ns) / NSEC_PER_SEC,
			      magnitude(ns) % NSEC_PER_SEC);

	while (words.text[length - 1] == '0')
		length--;
	words.text[length - (words.text[length - 1] == '.')] = '\0';
	return words;
}

void print_sample(FILE *out, const char *name, const char *labels, int64_t value, bool is_ns)
{
	fputs(name, out);
	if (labels && *labels)
		fprintf(out, "{%s}", labels);
	if (is_ns)
		fprintf(out, " %s\n", show_seconds(value).text);
	else
		fprintf(out, " %" PRId64 "\n", value);
}
