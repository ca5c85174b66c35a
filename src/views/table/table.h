/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of one type, added up into the columns that it declares, in bounded memory. */
#ifndef VIEWS_TABLE_TABLE_H
#define VIEWS_TABLE_TABLE_H

#include "record/state.h"
#include "record/types/run.h"
#include "util/ranking.h"

#define NAMES_IN_ROW 4

struct table_value {
	char *text;
	struct num number;
	struct num recent; /* of a sum: the part since its reader last cleared this */
};

struct table_row {
	struct ranked ranked; /* the first sum, or else the number of records */
	struct table_value values[MAX_FIELD_COLUMNS];
	/* If the type lasts: its records, and the first few of them. */
	int64_t member_count;
	const struct record *members[NAMES_IN_ROW];
};

struct record_table {
	const struct record_type *type;
	struct ranking rows;
	struct host_state state; /* if the type lasts; the rows are then made by table_sort() */
};

size_t column_count(const struct record_type *type);
bool column_is_sum(const struct record_type *type, size_t column);
bool column_is_duration(const struct record_type *type, size_t column);
/* Whether it holds numbers, as opposed to text or yes and no. */
bool column_is_numeric(const struct record_type *type, size_t column);
/* The column that lists names, or NULL. */
const struct field_column *listed_column(const struct record_type *type);

/* The type's main signal, which is empty if it declares none. */
struct text512 main_signal(const struct record_type *type);
/* Whether its probe ran, and could attach that signal. */
bool type_is_watched(const struct header *header, const struct record_type *type);

void table_init(struct record_table *table, const struct record_type *type);
void table_add(struct record_table *table, const struct record *record);
/* Largest first. Call it after table_add(), and before reading the rows. */
void table_sort(struct record_table *table);
void table_release(void *table);

/* What the cell shows, or "-" if it was not measured. */
struct text512 table_cell(const struct record_type *type, const struct table_row *row,
			  size_t column);
/* "/run, /tmp and 12 more": the listed column, without this many of its first names. */
struct text512 table_names(const struct record_type *type, const struct table_row *row,
			   int64_t skipped);

#endif
