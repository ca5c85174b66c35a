// SPDX-License-Identifier: GPL-2.0-only
#include "views/pane.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/listed_probes.h"
#include "util/units.h"

struct pane *add_pane(struct hash_map *panes, const struct header *header, const char *signal,
		      const struct pane_ops *ops)
{
	const char *mechanism = header_signal(header, signal);
	struct pane *pane;

	if (!mechanism)
		return NULL;
	pane = hash_map_append(panes, sizeof(*pane));
	pane->ops = ops;
	pane->watched = !same_text(mechanism, SIGNAL_MISSING);
	pane->state = xalloc(ops->state_size);
	return pane;
}

struct pane_row *add_pane_row(struct pane *pane, const struct text512 *cells, size_t count,
			      struct pane_sort_keys keys)
{
	struct pane_row *row = hash_map_append(&pane->rows, sizeof(*row));

	for (size_t i = 0; i < count; i++)
		row->cells[i] = xstrdup(cells[i].text);
	row->keys = keys;
	row->keys.name = xstrdup(keys.name ?: "");
	return row;
}

static void free_row(void *value)
{
	struct pane_row *row = value;

	for (size_t i = 0; i < MAX_PANE_COLUMNS; i++)
		free(row->cells[i]);
	free((char *)row->keys.name);
}

void pane_publish(struct pane *pane, int64_t span_ns)
{
	hash_map_clear(&pane->rows, free_row);
	pane->ops->publish(pane, span_ns);
}

static int larger_first(int64_t a, int64_t b)
{
	return (a < b) - (a > b);
}

static const struct pane_sort_keys *keys_of(const void *row)
{
	return &((const struct pane_row *)row)->keys;
}

static int by_pid(const void *a, const void *b)
{
	return -larger_first(keys_of(a)->pid, keys_of(b)->pid);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(keys_of(a)->name, keys_of(b)->name) ?: by_pid(a, b);
}

static int by_total(const void *a, const void *b)
{
	return larger_first(keys_of(a)->total, keys_of(b)->total) ?: by_pid(a, b);
}

static int by_rate(const void *a, const void *b)
{
	return larger_first(keys_of(a)->recent, keys_of(b)->recent) ?: by_total(a, b);
}

static int by_cost(const void *a, const void *b)
{
	return larger_first(keys_of(a)->cost_ns, keys_of(b)->cost_ns) ?: by_rate(a, b);
}

void pane_sort(struct pane *pane, enum pane_order order)
{
	static int (*const orders[PANE_ORDERS])(const void *a, const void *b) = {
		by_cost, by_rate, by_total, by_pid, by_name,
	};

	hash_map_sort(&pane->rows, orders[pane->ops->always_by_rate ? BY_RATE : order]);
}

void pane_release(void *value)
{
	struct pane *pane = value;

	hash_map_clear(&pane->rows, free_row);
	pane->ops->release(pane->state);
	free(pane->state);
}

struct text512 count_cell(struct num count)
{
	return format_text("%s", count.known ? show_count(count.value).text : "-");
}

struct text512 rate_cell(int64_t count, int64_t span_ns)
{
	double rate = span_ns ? (double)count * NSEC_PER_SEC / (double)span_ns : 0;

	return count && rate < 0.5 ? format_text("<1") : count_cell(NUM_IF(span_ns, rate + 0.5));
}

struct text512 share_cell(struct num part, int64_t whole)
{
	if (!part.known || whole <= 0)
		return format_text("-");
	if (part.value && part.value * 100 < whole)
		return format_text("<1%%");
	return format_text("%" PRId64 "%%", part.value < whole ? part.value * 100 / whole : 100);
}
