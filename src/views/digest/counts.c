// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/counts.h"

#include <stdlib.h>
#include <string.h>

static void free_total(void *total)
{
	free(((struct count_total *)total)->name);
}

void counts_init(struct counts *counts, const char *signals, size_t name_limit, size_t total_size)
{
	counts->signals = signals;
	counts->names = (struct ranking){ name_limit, total_size, free_total };
}

void counts_release(void *counts)
{
	ranking_clear(&((struct counts *)counts)->names);
}

void *counts_get(struct counts *counts, const char *name)
{
	struct count_total *total = ranking_get(&counts->names, name, strlen(name), NULL);

	if (!total->name)
		total->name = xstrdup(name);
	return total;
}

const struct count_total *counts_find(const struct counts *counts, const char *name)
{
	return hash_map_find(&counts->names.table, name, strlen(name));
}

bool count_add(struct count_total *total, struct span interval, int64_t count, const char *comm)
{
	if (total->latest_ns != interval.to_ns) {
		double closed = total->intervals++ > 1 ? (double)total->in_latest : 0;

		total->inner_sum += closed;
		total->inner_squares += closed * closed;
		total->latest_ns = interval.to_ns;
		total->in_latest = 0;
	}
	total->in_latest = add_clamped(total->in_latest, count);
	total->ranked.weight = add_clamped(total->ranked.weight, count);
	if (count <= total->largest && *total->comm.text)
		return false;
	total->largest = count;
	total->comm = short_name(comm);
	return true;
}
