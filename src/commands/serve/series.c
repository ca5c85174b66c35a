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

		/* A histogram also has a sum and a count. */
		if (field->metric)
			width += field->histogram ? field->histogram->buckets + 2 : 1;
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

static struct series_group *group_for(struct series_store *store, const struct record_type *type)
{
	bool fresh;
	struct series_group *group =
		hash_map_get(&store->groups, &type, sizeof(void *), sizeof(*group), &fresh);

	if (fresh) {
		group->type = type;
		group->label_names = label_names(type);
		group->width = series_in_row(type);
	}
	return group;
}

static struct series_row *row_for(struct series_group *group, const struct record_type *type,
				  const char *labels)
{
	bool fresh;
	struct series_row *row =
		hash_map_get(&group->rows, labels, strlen(labels), sizeof(*row), &fresh);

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
	struct series_row *row = value;

	free(row->labels);
	record_free(row->totals);
}

static void free_group(void *value)
{
	struct series_group *group = value;

	free(group->label_names);
	hash_map_clear(&group->rows, free_row);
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

static void remove_row(struct series_store *store, struct series_group *group,
		       struct series_row *row)
{
	store->series -= group->width;
	store->expired += (int64_t)group->width;
	free_row(row);
	hash_map_remove(&group->rows, row);
}

/* What no scrape has seen moves to the overflow row, as if it had been counted there. */
static void evict(struct series_store *store, struct series_group *group, struct series_row *row)
{
	if (!is_read_as_rate(group->type) || row->scrapes_when_made == store->scrapes) {
		struct series_row *overflow = row_for(group, group->type, OVERFLOW_LABEL);

		record_accumulate(overflow->totals, row->totals);
		overflow->records += row->records;
		store->overflowed += row->records;
	}
	remove_row(store, group, row);
}

static bool is_scraped(const struct series_store *store, const struct series_row *row)
{
	return row->scrapes_when_changed < store->scrapes;
}

static bool is_spare(const struct series_store *store, const struct series_row *row, int64_t now_ns)
{
	int64_t idle_ns = now_ns - row->changed_ns;

	return row->size && idle_ns >= IDLE_INTERVALS * store->interval_ns &&
	       (is_scraped(store, row) || idle_ns >= SCRAPE_WAIT_NS);
}

/* The one that has been idle longest: of this group, or with NULL of any that is read as a rate. */
static bool evict_idlest(struct series_store *store, const struct series_group *only,
			 int64_t now_ns)
{
	struct series_group *home = NULL;
	struct series_row *idlest = NULL;

	hash_map_for_each(struct series_group, group, &store->groups) {
		if (only ? group != only : !is_read_as_rate(group->type))
			continue;
		hash_map_for_each(struct series_row, row, &group->rows) {
			if (!is_spare(store, row, now_ns) ||
			    (idlest && idlest->changed_ns <= row->changed_ns))
				continue;
			idlest = row;
			home = group;
		}
	}
	if (idlest)
		evict(store, home, idlest);
	return idlest;
}

/* In a flood of new names none is idle yet. Twice the size, so that two cannot take turns. */
static bool evict_smallest(struct series_store *store, struct series_group *group, int64_t size)
{
	struct series_row *smallest = NULL;

	hash_map_for_each(struct series_row, row, &group->rows)
		if (row->size && (!smallest || row->size < smallest->size) &&
		    (is_scraped(store, row) || row->scrapes_when_made == store->scrapes))
			smallest = row;
	group->smallest_size = smallest ? smallest->size : INT64_MAX;
	if (!smallest || size / 2 < smallest->size)
		return false;
	evict(store, group, smallest);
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

static bool find_room(struct series_store *store, struct series_group *group,
		      const struct record *record, size_t max_series)
{
	int64_t now_ns = record->time_ns, size = size_of(record);

	for (;;) {
		bool group_full = hash_map_size(&group->rows) * group->width >= MAX_SERIES_OF_TYPE;

		if (!group_full && store->series + group->width <= max_series)
			return true;
		if (record->type->lasts ||
		    (now_ns < group->full_until_ns && size / 2 < group->smallest_size))
			return false;
		if (!evict_idlest(store, group_full ? group : NULL, now_ns) &&
		    !((group_full || is_read_as_rate(group->type)) &&
		      evict_smallest(store, group, size))) {
			group->full_until_ns = now_ns + store->interval_ns / 2;
			return false;
		}
	}
}

void series_expire(struct series_store *store, int64_t now_ns)
{
	hash_map_for_each(struct series_group, group, &store->groups)
		hash_map_for_each(struct series_row, row, &group->rows)
			if (is_read_as_rate(group->type) && is_spare(store, row, now_ns) &&
			    now_ns - row->changed_ns >= MAX_IDLE_NS)
				remove_row(store, group, row);
}

/* Entering */

void series_open_group(struct series_store *store, const struct record_type *type)
{
	struct series_group *group = group_for(store, type);

	if (!*group->label_names || !type->lasts)
		row_for(group, type, *group->label_names ? OVERFLOW_LABEL : "");
}

void series_add_record(struct series_store *store, const struct record *record, size_t max_series)
{
	struct series_group *group = group_for(store, record->type);
	char *labels = record_labels(record, group->label_names);
	struct series_row *row = hash_map_find(&group->rows, labels, strlen(labels));

	if (row && row->size) {
		row->size = add_clamped(row->size, size_of(record));
	} else if (!row && find_room(store, group, record, max_series)) {
		row = row_for(group, record->type, labels);
		row->size = size_of(record);
		row->scrapes_when_made = store->scrapes;
		store->series += group->width;
	} else if (!row) {
		row = row_for(group, record->type, OVERFLOW_LABEL);
		store->overflowed++;
	}
	free(labels);
	row->records++;
	row->changed_ns = record->time_ns;
	row->scrapes_when_changed = store->scrapes;
	if (record->type->lasts)
		raise_gauges(row->totals, record);
	else
		record_accumulate(row->totals, record);
}

void series_release(struct series_store *store)
{
	hash_map_clear(&store->groups, free_group);
}
