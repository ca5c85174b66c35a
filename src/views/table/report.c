// SPDX-License-Identifier: GPL-2.0-only
/* A lane for each declared measure, and a table for each type with columns. */
#include <ctype.h>
#include <math.h>

#include "views/digest/json.h"
#include "views/page/remainders.h"
#include "views/table/views.h"
#include "views/timeline.h"

#define ROWS_LISTED 15

static struct text512 count_in_all(const struct timeline *timeline, double total)
{
	return total ? format_text("%s in all", show_count(llround(fmin(total, 9e18))).text)
		     : format_text("none");
}

static void print_measure_lane(struct timeline *timeline, const struct measure *measure)
{
	const struct counts *counts = digest_counts(timeline->digest, measure);
	struct text512 name = format_text("%s", measure->title);

	*name.text = (char)toupper((unsigned char)*name.text);
	if (counts->watched)
		print_lane(timeline,
			   (struct lane){ name.text, PER_SECOND, LANE_TALL, &counts->series, 1,
					  "bad", .detail = count_in_all });
}

void print_measure_lanes(struct timeline *timeline)
{
	for (const struct record_type *const *type = record_types; *type; type++)
		for (size_t i = 0; type_measure(*type, i); i++)
			print_measure_lane(timeline, type_measure(*type, i));
}

static void print_table(const struct page *page, const struct record_table *table)
{
	const struct record_type *type = table->type;
	struct column columns[MAX_FIELD_COLUMNS + 1] = { 0 };
	struct grid grid = { columns };
	int64_t count = 0;

	for (size_t i = 0; i < column_count(type); i++)
		columns[i] =
			(struct column){ type->views.columns[i].title,
					 column_is_numeric(type, i) ? COLUMN_NUMBER : COLUMN_NAME };
	hash_map_for_each(struct table_row, row, &table->rows.table) {
		if (count++ >= ROWS_LISTED)
			continue;
		for (size_t i = 0; i < column_count(type); i++)
			add_cell(&grid, "%s", table_cell(type, row, i).text);
	}
	if (!count)
		return;
	page->heading(format_text("%s: %s", type->views.topic, type->views.title).text);
	page_grid(page, &grid);
	say_rest(page, count, ROWS_LISTED, "in smaller rows");
	say_dropped(page, &table->rows, "rows", type->views.title);
	if (table->state.left_out)
		page_say(page, TONE_QUIET, "Only the first %s are counted.",
			 show_count((int64_t)table->state.limit).text);
}

void print_tables(const struct page *page, const struct digest *digest)
{
	for (const struct record_type *const *type = record_types; *type; type++)
		if (digest_table(digest, *type))
			print_table(page, digest_table(digest, *type));
}

static void add_names(struct json_object *list, const struct table_row *row, const char *field)
{
	for (int64_t i = 0; i < row->member_count && i < NAMES_IN_ROW; i++)
		json_add_text(json_add_item(list), field, record_text(row->members[i], field));
}

static void add_row(struct json_object *item, const struct record_type *type,
		    const struct table_row *row)
{
	for (size_t i = 0; i < column_count(type); i++) {
		const struct field_column *column = &type->views.columns[i];
		const struct table_value *value = &row->values[i];
		const char *name = column->field ?: "records";

		if (column->listed)
			add_names(json_add_list(item, "first"), row, name);
		else if (column_is_numeric(type, i))
			json_add_number(item, name, value->number);
		else if (value->number.known)
			json_add_flag(item, name, value->number.value);
		else
			json_add_text(item, name, value->text);
	}
}

static struct json_object *member_object(struct json_object *object, const char *name)
{
	if (!json_object_object_get(object, name))
		json_object_object_add(object, name, must_have(json_object_new_object()));
	return json_object_object_get(object, name);
}

static void add_table(struct json_object *tables, const struct record_table *table)
{
	struct json_object *list = json_add_list(tables, table->type->name);

	hash_map_for_each(struct table_row, row, &table->rows.table)
		if (json_object_array_length(list) < NAMES_LISTED)
			add_row(json_add_item(list), table->type, row);
}

static void add_measure(struct json_object *report, const struct digest *digest,
			const struct measure *measure)
{
	const struct counts *counts = digest_counts(digest, measure);
	struct json_object *item;

	if (!counts->watched)
		return;
	item = member_object(member_object(report, "measures"), measure->name);
	json_add_number(item, "count", NUM(counts->all.ranked.weight));
	json_add_real(item, "per_second",
		      (double)counts->all.ranked.weight / digest_seconds(digest));
	json_add_number(item, "unseen", NUM(counts->unseen));
}

void add_tables_json(struct json_object *report, const struct digest *digest)
{
	for (const struct record_type *const *type = record_types; *type; type++) {
		if (digest_table(digest, *type))
			add_table(member_object(report, "tables"), digest_table(digest, *type));
		for (size_t i = 0; type_measure(*type, i); i++)
			add_measure(report, digest, type_measure(*type, i));
	}
}
