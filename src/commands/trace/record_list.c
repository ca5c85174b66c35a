// SPDX-License-Identifier: GPL-2.0-only
#include "commands/trace/record_list.h"

#include "record/record.h"

void print_record_reference(void)
{
	static const char *const kinds[] = {
		[FIELD_INTEGER] = "integer", [FIELD_BOOLEAN] = "boolean",  [FIELD_TEXT] = "string",
		[FIELD_OBJECT] = "object",   [FIELD_HISTOGRAM] = "object",
	};

	for (const struct record_type *const *type = record_types; *type; type++) {
		printf("### `%s`\n\n%s\n\n| field | type | meaning |\n|---|---|---|\n",
		       (*type)->name, (*type)->help);
		for (size_t i = 0; i < (*type)->field_count; i++) {
			const struct field *field = &(*type)->fields[i];

			printf("| `%s` | %s%s | %s |\n", field->name, kinds[field->kind],
			       field->flags & SUM ? ", delta" : "", field->help);
		}
		if (type[1])
			putchar('\n');
	}
}
