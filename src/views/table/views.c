// SPDX-License-Identifier: GPL-2.0-only
#include "views/table/views.h"

#include <string.h>

#include "record/workload.h"

#define MAX_NAMES 1024

struct table_totals {
	struct hash_map tables; /* by the type's name */
	struct span interval;
};

const struct measure *type_measure(const struct record_type *type, size_t index)
{
	return index < MAX_TYPE_MEASURES && type->views.measures[index].name
		       ? &type->views.measures[index]
		       : NULL;
}

int64_t measured_in(const struct measure *measure, const struct record *record)
{
	return measure->field ? record_number(record, measure->field).value : 1;
}

const struct record_table *digest_table(const struct digest *digest, const struct record_type *type)
{
	const struct table_totals *totals = digest_totals(digest, &table_views);

	return hash_map_find(&totals->tables, type->name, strlen(type->name));
}

static void init(void *totals, struct digest *digest)
{
	for (const struct record_type *const *type = record_types; *type; type++) {
		for (size_t i = 0; type_measure(*type, i); i++) {
			struct counts *counts = digest_add_counts(digest, type_measure(*type, i));

			counts_init(counts, (*type)->views.signals, MAX_NAMES,
				    sizeof(struct count_total));
			counts->watched = digest->kind == KIND_TRACE &&
					  type_is_watched(digest->header, *type);
			counts->unconfirmed = type_measure(*type, i)->unconfirmed;
		}
	}
}

/* A sum is written as its interval ends, and an event when it happens. */
static struct span interval_around(struct table_totals *totals, const struct header *header,
				   const struct record *record)
{
	int64_t now_ns = time_in_run(header, record), length_ns = interval_of(header);
	int64_t from_ns = now_ns - now_ns % length_ns;

	if (record->type->summary != SUMMARY_TOTALS)
		return (struct span){ from_ns, from_ns + length_ns };
	next_interval(&totals->interval, header, record);
	return totals->interval;
}

static void add_measure(struct table_totals *totals, struct digest *digest,
			const struct measure *measure, const struct record *record)
{
	struct span interval = interval_around(totals, digest->header, record);
	int64_t count = measured_in(measure, record), now_ns = time_in_run(digest->header, record);
	struct counts *counts = digest_add_counts(digest, measure);
	const struct process *process = record_process(record);
	const char *interface = record_text(record, "interface");

	if (!count)
		return;
	count_add(&counts->all, interval, count, NULL);
	if (record->type->scope == SCOPE_PROCESS && process)
		count_add(counts_get(counts, workload_name(process).text), interval, count,
			  process->comm);
	else if (record->type->scope == SCOPE_INTERFACE && interface)
		count_add(counts_get(counts, short_name(interface).text), interval, count,
			  interface);
	if (record->type->summary != SUMMARY_TOTALS)
		interval = (struct span){ now_ns, now_ns };
	series_add(&counts->series, interval, (double)count);
}

static bool add(void *state, struct digest *digest, const struct record *record)
{
	const struct record_type *type = record->type;
	struct table_totals *totals = state;
	struct record_table *table;
	bool fresh;

	for (size_t i = 0; type_measure(type, i); i++)
		add_measure(totals, digest, type_measure(type, i), record);
	/* In a run of verify they are the doings of its own trials. */
	if (!column_count(type) || digest->kind == KIND_VERIFY)
		return false;
	table = hash_map_get(&totals->tables, type->name, strlen(type->name), sizeof(*table),
			     &fresh);
	if (fresh)
		table_init(table, type);
	table_add(table, record);
	return false;
}

static void finish(void *totals, struct digest *digest)
{
	hash_map_for_each(struct record_table, table, &((struct table_totals *)totals)->tables)
		table_sort(table);
}

static void release(void *totals)
{
	hash_map_clear(&((struct table_totals *)totals)->tables, table_release);
}

const struct subject_views table_views = {
	.totals_size = sizeof(struct table_totals),
	.init = init,
	.add = add,
	.finish = finish,
	.release = release,
	.print_lanes = print_measure_lanes,
	.print_sections = print_tables,
	.add_json = add_tables_json,
	.tracks = &table_tracks,
	.compare = compare_measures,
	.add_panes = add_table_panes,
};
