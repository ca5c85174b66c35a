/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One table on top's screen. Records add up out of sight, and each interval becomes rows of text.
 */
#ifndef VIEWS_PANE_H
#define VIEWS_PANE_H

#include "record/types/run.h"
#include "util/hash_map.h"

#define MAX_PANE_COLUMNS 16
#define MAX_PANE_ROWS 65536
#define REST_OF_LINE (-512)

struct pane_column {
	const char *heading; /* shown in capitals */
	int width;	     /* a negative one aligns left */
	bool per_second;     /* "/s" follows the heading */
};

enum pane_order {
	BY_COST,
	BY_RATE,
	BY_TOTAL,
	BY_PID,
	BY_NAME,
	PANE_ORDERS
};

/* What rows can be sorted by. */
struct pane_sort_keys {
	int64_t cost_ns, recent, total, pid;
	const char *name; /* may be NULL */
};

struct pane_row {
	char *cells[MAX_PANE_COLUMNS];
	struct pane_sort_keys keys;
	bool alarming;
};

struct pane;

struct pane_ops {
	size_t state_size;
	void (*take)(struct pane *pane, const struct record *record); /* gets every record */
	/* Add the rows for an interval of this length, which is 0 for the state found at start. */
	void (*publish)(struct pane *pane, int64_t span_ns);
	void (*release)(void *state);
	bool always_by_rate; /* whatever order the user chose */
};

struct pane {
	const struct pane_ops *ops;
	struct pane_column columns[MAX_PANE_COLUMNS]; /* with none, it is a line under the title */
	const struct record_type *shown_type; /* whose state at start, or totals, are no event */
	const char *shown_topic;	      /* the same for every type of a topic; may be NULL */
	struct text512 quiet;		      /* stands in for rows */
	bool watched;			      /* its signal could be attached */
	void *state;
	struct hash_map rows;
	int64_t lost; /* records for which it had no room */
};

/*
 * Append to a list of struct pane. Returns NULL, and adds none, if the signal's probe did not run.
 */
struct pane *add_pane(struct hash_map *panes, const struct header *header, const char *signal,
		      const struct pane_ops *ops);
void pane_publish(struct pane *pane, int64_t span_ns);
void pane_sort(struct pane *pane, enum pane_order order);
void pane_release(void *pane);

__attribute__((returns_nonnull)) struct pane_row *add_pane_row(struct pane *pane,
							       const struct text512 *cells,
							       size_t count,
							       struct pane_sort_keys keys);

/* Each gives "-" for what was not measured. */
struct text512 count_cell(struct num count);
struct text512 rate_cell(int64_t count, int64_t span_ns);
struct text512 share_cell(struct num part, int64_t whole);

#endif
