// SPDX-License-Identifier: GPL-2.0-only
#include "views/table/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/listed_probes.h"
#include "record/workload.h"
#include "util/text.h"
#include "util/units.h"
#include "views/digest/notes.h"

#define MAX_TABLE_ROWS 1024
#define MAX_LASTING_RECORDS 1024
#define MAX_KEY_BYTES 400
#define MAX_NAME_BYTES 100

static const struct field *field_of(const struct record_type *type, size_t column)
{
	const char *name = type->views.columns[column].field;

	return name ? field_named(type, name) : NULL;
}

size_t column_count(const struct record_type *type)
{
	size_t count = 0;

	while (count < MAX_FIELD_COLUMNS && type->views.columns[count].title)
		count++;
	return count;
}

bool column_is_sum(const struct record_type *type, size_t column)
{
	const struct field *field = field_of(type, column);

	return !type->lasts && (!field || field->flags & SUM);
}

bool column_is_duration(const struct record_type *type, size_t column)
{
	const struct field *field = field_of(type, column);

	return field && same_text(strrchr(field->name, '_'), "_ns");
}

bool column_is_numeric(const struct record_type *type, size_t column)
{
	const struct field *field = field_of(type, column);

	return !field || field->kind == FIELD_INTEGER;
}

const struct field_column *listed_column(const struct record_type *type)
{
	for (size_t i = 0; i < column_count(type); i++)
		if (type->views.columns[i].listed)
			return &type->views.columns[i];
	return NULL;
}

struct text512 main_signal(const struct record_type *type)
{
	const char *signals = type->views.signals ?: "";

	return format_text("%.*s", (int)strcspn(signals, " "), signals);
}

bool type_is_watched(const struct header *header, const struct record_type *type)
{
	const char *mechanism = header_signal(header, main_signal(type).text);

	return mechanism && !same_text(mechanism, SIGNAL_MISSING) &&
	       !same_text(mechanism, SIGNAL_ABSENT);
}

static void free_row(void *value)
{
	struct table_row *row = value;

	for (size_t i = 0; i < MAX_FIELD_COLUMNS; i++)
		free(row->values[i].text);
}

void table_init(struct record_table *table, const struct record_type *type)
{
	*table = (struct record_table){
		.type = type,
		.rows = { MAX_TABLE_ROWS, sizeof(struct table_row), free_row },
		.state.limit = MAX_LASTING_RECORDS,
	};
}

static struct text512 cut_to(const char *text, int bytes)
{
	if (strnlen(text, bytes + 1) <= (size_t)bytes)
		return format_text("%s", text);
	while (bytes && (text[bytes] & 0xc0) == 0x80)
		bytes--;
	return format_text("%.*s...", bytes, text);
}

/* Its text is from the heap. */
static struct table_value value_in(const struct record *record, size_t column)
{
	const struct field_column *declared = &record->type->views.columns[column];
	const struct process *process = record_process(record);
	const char *text;

	if (!declared->field)
		return (struct table_value){ .number = NUM(1) };
	/* Older recordings lack the field. */
	if (process && !strcmp(declared->field, "workload"))
		return (struct table_value){ xstrdup(
			cut_to(workload_name(process).text, MAX_KEY_BYTES).text) };
	text = declared->listed ? NULL : record_text(record, declared->field);
	return (struct table_value){ text ? xstrdup(cut_to(text, MAX_KEY_BYTES).text) : NULL,
				     record_number(record, declared->field) };
}

static unsigned int flags_of(const struct record_type *type, size_t column)
{
	const struct field *field = field_of(type, column);

	return field ? field->flags : SUM;
}

static struct table_row *row_for(struct record_table *table, const struct table_value *values)
{
	char *key = xalloc(1);
	struct table_row *row;

	for (size_t i = 0; i < column_count(table->type); i++) {
		if (flags_of(table->type, i) & (SUM | PEAK))
			continue;
		if (values[i].text)
			append(&key, "%zu=%zu:%s ", i, strlen(values[i].text), values[i].text);
		else if (values[i].number.known)
			append(&key, "%zu=%" PRId64 " ", i, values[i].number.value);
	}
	row = ranking_get(&table->rows, key, strlen(key), NULL);
	free(key);
	return row;
}

static void merge_value(struct table_value *total, struct table_value value, unsigned int flags)
{
	free(total->text);
	total->text = value.text;
	if (!value.number.known)
		return;
	if (flags & SUM) {
		total->number = NUM(add_clamped(total->number.value, value.number.value));
		total->recent = NUM(add_clamped(total->recent.value, value.number.value));
	} else if (!total->number.known || value.number.value > total->number.value) {
		total->number = value.number;
	}
}

static struct table_row *add_to_row(struct record_table *table, const struct record *record)
{
	struct table_value values[MAX_FIELD_COLUMNS] = { 0 };
	size_t count = column_count(table->type);
	struct table_row *row;
	int64_t weight = 1;

	for (size_t i = 0; i < count; i++)
		values[i] = value_in(record, i);
	row = row_for(table, values);
	for (size_t i = count; i--;) {
		if (flags_of(table->type, i) & SUM)
			weight = values[i].number.value;
		merge_value(&row->values[i], values[i], flags_of(table->type, i));
	}
	row->ranked.weight = add_clamped(row->ranked.weight, weight);
	return row;
}

void table_add(struct record_table *table, const struct record *record)
{
	struct record *copy;

	if (!table->type->lasts) {
		add_to_row(table, record);
		return;
	}
	copy = small_copy(record);
	state_apply(&table->state, copy);
	record_free(copy);
}

void table_sort(struct record_table *table)
{
	if (table->type->lasts)
		ranking_clear(&table->rows);
	hash_map_for_each(struct record *, record, &table->state.records) {
		struct table_row *row = add_to_row(table, *record);

		if (row->member_count < NAMES_IN_ROW)
			row->members[row->member_count] = *record;
		row->member_count++;
	}
	ranking_sort(&table->rows);
}

void table_release(void *value)
{
	struct record_table *table = value;

	ranking_clear(&table->rows);
	state_release(&table->state);
}

struct text512 table_names(const struct record_type *type, const struct table_row *row,
			   int64_t skipped)
{
	const struct field_column *listed = listed_column(type);
	struct text512 names = { "" };

	for (int64_t i = skipped; i < row->member_count && i < NAMES_IN_ROW; i++)
		names = format_text(
			"%s%s%s", names.text, i > skipped ? ", " : "",
			cut_to(record_text(row->members[i], listed->field) ?: "?", MAX_NAME_BYTES)
				.text);
	if (row->member_count <= NAMES_IN_ROW)
		return names;
	return format_text("%s and %s more", names.text,
			   show_count(row->member_count - NAMES_IN_ROW).text);
}

struct text512 table_cell(const struct record_type *type, const struct table_row *row,
			  size_t column)
{
	const struct table_value *value = &row->values[column];

	if (type->views.columns[column].listed)
		return table_names(type, row, 0);
	if (!value->number.known)
		return format_text("%s", value->text ?: "-");
	if (!column_is_numeric(type, column))
		return format_text("%s", value->number.value ? "yes" : "no");
	if (column_is_duration(type, column))
		return format_text("%s", show_duration(value->number.value).text);
	/* A key may be an id, which takes no commas. */
	if (flags_of(type, column) & (SUM | PEAK))
		return format_text("%s", show_count(value->number.value).text);
	return format_text("%" PRId64, value->number.value);
}
