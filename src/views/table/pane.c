// SPDX-License-Identifier: GPL-2.0-only
/* A pane for each type with columns whose records last or have measures. */
#include "views/pane.h"

#include "views/table/views.h"

#define NUMBER_WIDTH 11
#define TEXT_WIDTH 15

/* A sum takes a second column, for the latest interval. */
static bool has_rate(const struct record_type *type, size_t column)
{
	return column_is_sum(type, column) && !column_is_duration(type, column);
}

static void take(struct pane *pane, const struct record *record)
{
	struct record_table *table = pane->state;

	if (record->type == table->type)
		table_add(table, record);
}

static void publish_row(struct pane *pane, struct table_row *row, int64_t span_ns)
{
	const struct record_type *type = ((struct record_table *)pane->state)->type;
	struct pane_sort_keys keys = { .total = row->ranked.weight };
	struct text512 cells[MAX_PANE_COLUMNS];
	bool has_recent = false;
	size_t count = 0;

	for (size_t i = 0; i < column_count(type); i++) {
		struct table_value *value = &row->values[i];

		if (has_rate(type, i))
			cells[count++] =
				rate_cell(value->recent.value, value->number.known ? span_ns : 0);
		if (has_rate(type, i) && !has_recent) {
			keys.recent = value->recent.value;
			has_recent = true;
		}
		cells[count++] = table_cell(type, row, i);
		keys.name = keys.name ?: value->text;
		value->recent = (struct num){ 0 };
	}
	add_pane_row(pane, cells, count, keys);
}

static void publish(struct pane *pane, int64_t span_ns)
{
	struct record_table *table = pane->state;

	table_sort(table);
	hash_map_for_each(struct table_row, row, &table->rows.table)
		publish_row(pane, row, span_ns);
	pane->lost = add_clamped(table->rows.dropped, table->state.left_out);
}

static const struct pane_ops table_pane = { sizeof(struct record_table), take, publish,
					    table_release };

static void lay_out(struct pane *pane, const struct record_type *type)
{
	struct pane_column *column = pane->columns;

	for (size_t i = 0; i < column_count(type); i++) {
		const char *title = type->views.columns[i].title;
		int text_width = i + 1 < column_count(type) ? -TEXT_WIDTH : REST_OF_LINE;

		if (has_rate(type, i))
			*column++ = (struct pane_column){ title, NUMBER_WIDTH, .per_second = true };
		*column++ = (struct pane_column){ title, column_is_numeric(type, i) ? NUMBER_WIDTH
										    : text_width };
	}
}

void add_table_panes(struct hash_map *panes, const struct header *header)
{
	for (const struct record_type *const *at = record_types; *at; at++) {
		const struct record_type *type = *at;
		struct pane *pane;

		if (!column_count(type) || (!type->lasts && !type_measure(type, 0)))
			continue;
		pane = add_pane(panes, header, main_signal(type).text, &table_pane);
		if (!pane)
			continue;
		table_init(pane->state, type);
		lay_out(pane, type);
		pane->shown_type = type;
		pane->quiet = format_text("No %s.", type->views.title);
	}
}
