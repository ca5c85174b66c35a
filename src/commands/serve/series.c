// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/series.h"

#include <stdlib.h>
#include <string.h>

#include "commands/serve/exposition.h"
#include "util/text.h"

/* Processes can take any name, and must not crowd out the queues. */
#define MAX_SERIES_OF_TYPE (MAX_SERIES * 30 / 100)

#define MAX_IDLE_NS (3600 * NSEC_PER_SEC)
/* When room is short, a row is idle after this many intervals, and waits this long for a scrape. */
#define IDLE_INTERVALS 3
#define SCRAPE_WAIT_NS (120 * NSEC_PER_SEC)

#define OVERFLOW_LABEL "overflow=\"true\""

size_t series_in_row(const struct record_type *type)
{
	size_t width = type->metric != NULL;

	for (size_t i = 0; i < type->field_count; i++) {
		const struct field *field = &type->fields[i];

		/* A histogram also has +Inf, a sum and a count. */
		if (field->metric)
			width += field->histogram ? field->histogram->bounds + 3 : 1;
	}
	return width;
}

char *label_names(const struct record_type *type)
{
	char *names = xstrdup(type->labels ? type->labels : "");

	for (size_t i = 0; !type->labels && i < type->field_count; i++)
		if (type->fields[i].flags & KEY && type->fields[i].kind == FIELD_TEXT)
			append(&names, "%s%s", *names ? " " : "", type->fields[i].name);
	return names;
}

static struct sheet *sheet_for(struct ledger *ledger, const struct record_type *type)
{
	bool fresh;
	struct sheet *sheet =
		table_get(&ledger->sheets, &type, sizeof(void *), sizeof(*sheet), &fresh);

	if (fresh) {
		sheet->type = type;
		sheet->label_names = label_names(type);
		sheet->width = series_in_row(type);
	}
	return sheet;
}

static struct row *row_for(struct sheet *sheet, const struct record_type *type, const char *labels)
{
	bool fresh;
	struct row *row = table_get(&sheet->rows, labels, strlen(labels), sizeof(*row), &fresh);

	if (!fresh)
		return row;
	row->labels = xstrdup(labels);
	row->totals = xalloc(type->size);
	row->totals->type = type;
	/* The others may never be measured, and then stay absent. */
	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].flags & REQUIRED && type->fields[i].flags & SUM)
			*(struct num *)field_in(row->totals, &type->fields[i]) = NUM(0);
	return row;
}

/* Where gauges share their labels, the highest stands for them. */
static void raise_gauges(struct record *highest, const struct record *record)
{
	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		struct num *high = field_in(highest, field), *value = field_in(record, field);

		if (field->metric && value->known && (!high->known || value->value > high->value))
			*high = *value;
	}
}

static void free_row(void *value)
{
	struct row *row = value;

	free(row->labels);
	record_free(row->totals);
}

static void free_sheet(void *value)
{
	struct sheet *sheet = value;

	free(sheet->label_names);
	table_clear(&sheet->rows, free_row);
}

/* Making room */

/*
 * The counters of processes and queues are read with rate(), which would take a total that was
 * moved to the overflow row for new events. Those of rare events are summed first, and
 * increase() would take a sum that fell for a restart.
 */
static bool is_read_as_rate(const struct record_type *type)
{
	return !type->metric && type->scope != SCOPE_HOST;
}

static void remove_row(struct ledger *ledger, struct sheet *sheet, struct row *row)
{
	ledger->series -= sheet->width;
	ledger->expired += (int64_t)sheet->width;
	free_row(row);
	table_remove(&sheet->rows, row);
}

/* What no scrape has seen moves to the overflow row, as if it had been counted there. */
static void evict(struct ledger *ledger, struct sheet *sheet, struct row *row)
{
	if (!is_read_as_rate(sheet->type) || row->scrapes_when_made == ledger->scrapes) {
		struct row *overflow = row_for(sheet, sheet->type, OVERFLOW_LABEL);

		record_accumulate(overflow->totals, row->totals);
		overflow->records += row->records;
		ledger->overflowed += row->records;
	}
	remove_row(ledger, sheet, row);
}

static bool is_scraped(const struct ledger *ledger, const struct row *row)
{
	return row->scrapes_when_changed < ledger->scrapes;
}

static bool is_spare(const struct ledger *ledger, const struct row *row, int64_t now_ns)
{
	int64_t idle_ns = now_ns - row->changed_ns;

	return row->size && idle_ns >= IDLE_INTERVALS * ledger->interval_ns &&
	       (is_scraped(ledger, row) || idle_ns >= SCRAPE_WAIT_NS);
}

/* The one that has been idle longest: of this sheet, or with NULL of any that is read as a rate. */
static bool evict_idlest(struct ledger *ledger, const struct sheet *only, int64_t now_ns)
{
	struct sheet *home = NULL;
	struct row *idlest = NULL;

	table_for_each(struct sheet, sheet, &ledger->sheets) {
		if (only ? sheet != only : !is_read_as_rate(sheet->type))
			continue;
		table_for_each(struct row, row, &sheet->rows) {
			if (!is_spare(ledger, row, now_ns) ||
			    (idlest && idlest->changed_ns <= row->changed_ns))
				continue;
			idlest = row;
			home = sheet;
		}
	}
	if (idlest)
		evict(ledger, home, idlest);
	return idlest;
}

/* In a flood of new names none is idle yet. Twice the size, so that two cannot take turns. */
static bool evict_smallest(struct ledger *ledger, struct sheet *sheet, int64_t size)
{
	struct row *smallest = NULL;

	table_for_each(struct row, row, &sheet->rows)
		if (row->size && (!smallest || row->size < smallest->size) &&
		    (is_scraped(ledger, row) || row->scrapes_when_made == ledger->scrapes))
			smallest = row;
	sheet->smallest_size = smallest ? smallest->size : INT64_MAX;
	if (!smallest || size / 2 < smallest->size)
		return false;
	evict(ledger, sheet, smallest);
	return true;
}

static int64_t size_of(const struct record *record)
{
	int64_t size = 0;

	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];

		if (field->metric && field->kind == FIELD_INTEGER && field->flags & SUM &&
		    !same_text(strrchr(field->name, '_'), "_ns"))
			size = add_clamped(size, ((struct num *)field_in(record, field))->value);
	}
	return size > 0 ? size : 1;
}

static bool find_room(struct ledger *ledger, struct sheet *sheet, const struct record *record,
		      size_t max_series)
{
	int64_t now_ns = record->time_ns, size = size_of(record);

	for (;;) {
		bool sheet_full = table_size(&sheet->rows) * sheet->width >= MAX_SERIES_OF_TYPE;

		if (!sheet_full && ledger->series + sheet->width <= max_series)
			return true;
		if (record->type->lasts ||
		    (now_ns < sheet->full_until_ns && size / 2 < sheet->smallest_size))
			return false;
		if (!evict_idlest(ledger, sheet_full ? sheet : NULL, now_ns) &&
		    !((sheet_full || is_read_as_rate(sheet->type)) &&
		      evict_smallest(ledger, sheet, size))) {
			sheet->full_until_ns = now_ns + ledger->interval_ns / 2;
			return false;
		}
	}
}

void ledger_expire(struct ledger *ledger, int64_t now_ns)
{
	table_for_each(struct sheet, sheet, &ledger->sheets)
		table_for_each(struct row, row, &sheet->rows)
			if (is_read_as_rate(sheet->type) && is_spare(ledger, row, now_ns) &&
			    now_ns - row->changed_ns >= MAX_IDLE_NS)
				remove_row(ledger, sheet, row);
}

/* Entering */

void ledger_open_sheet(struct ledger *ledger, const struct record_type *type)
{
	struct sheet *sheet = sheet_for(ledger, type);

	if (!*sheet->label_names || !type->lasts)
		row_for(sheet, type, *sheet->label_names ? OVERFLOW_LABEL : "");
}

void ledger_enter(struct ledger *ledger, const struct record *record, size_t max_series)
{
	struct sheet *sheet = sheet_for(ledger, record->type);
	char *labels = record_labels(record, sheet->label_names);
	struct row *row = table_find(&sheet->rows, labels, strlen(labels));

	if (row && row->size) {
		row->size = add_clamped(row->size, size_of(record));
	} else if (!row && find_room(ledger, sheet, record, max_series)) {
		row = row_for(sheet, record->type, labels);
		row->size = size_of(record);
		row->scrapes_when_made = ledger->scrapes;
		ledger->series += sheet->width;
	} else if (!row) {
		row = row_for(sheet, record->type, OVERFLOW_LABEL);
		ledger->overflowed++;
	}
	free(labels);
	row->records++;
	row->changed_ns = record->time_ns;
	row->scrapes_when_changed = ledger->scrapes;
	if (record->type->lasts)
		raise_gauges(row->totals, record);
	else
		record_accumulate(row->totals, record);
}

void ledger_release(struct ledger *ledger)
{
	table_clear(&ledger->sheets, free_sheet);
}
