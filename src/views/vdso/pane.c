// SPDX-License-Identifier: GPL-2.0-only
/* top's row for each process that makes clock system calls. */
#include "views/pane.h"

#include <inttypes.h>
#include <string.h>

#include "views/vdso/views.h"

/* A process that has stopped calling stays this long, so that a brief offender can be read. */
#define LINGER_NS (30 * NSEC_PER_SEC)

struct caller_row {
	struct vdso_syscalls *busiest; /* the largest record of the latest interval that had any */
	int64_t calls, total;
	struct num cost_ns;
	int64_t idle_ns;
};

static const struct pane_column caller_columns[] = {
	{ "PID", 7 },	 { "COMMAND", -15 }, { "CALLS", 10, true },   { "CPU", 6 },
	{ "TOTAL", 13 }, { "REASON", -17 },  { "BUSIEST CALL", -39 }, { "CGROUP", REST_OF_LINE },
};

static void take(struct pane *pane, const struct record *record)
{
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	struct caller_row *row;
	int64_t key[2];

	if (!calls)
		return;
	key[0] = calls->process.pid.value;
	key[1] = calls->process.started_ns.value;
	if (hash_map_size(pane->state) == MAX_PANE_ROWS &&
	    !hash_map_find(pane->state, key, sizeof(key))) {
		pane->lost++;
		return;
	}
	row = hash_map_get(pane->state, key, sizeof(key), sizeof(*row), NULL);
	if (!row->calls || calls->count.value > row->busiest->count.value)
		record_keep(&row->busiest, record);
	row->calls += calls->count.value;
	row->total += calls->count.value;
	if (calls->cost_ns.known)
		row->cost_ns = NUM(add_clamped(row->cost_ns.value, calls->cost_ns.value));
}

static void show_caller(struct pane *pane, const struct caller_row *row, int64_t span_ns)
{
	const struct process *process = &row->busiest->process;
	const struct text512 cells[ARRAY_SIZE(caller_columns)] = {
		format_text("%" PRId64, process->pid.value),
		format_text("%s", process->comm ? process->comm : ""),
		rate_cell(row->calls, span_ns),
		row->cost_ns.known && span_ns
			? format_text("%.1f%%", 100 * (double)row->cost_ns.value / (double)span_ns)
			: format_text("-"),
		count_cell(NUM(row->total)),
		format_text("%s", row->busiest->reason),
		call_name(row->busiest),
		format_text("%s", process->cgroup ? process->cgroup : ""),
	};

	add_pane_row(pane, cells, ARRAY_SIZE(cells),
		     (struct pane_sort_keys){ row->cost_ns.value, row->calls, row->total,
					      process->pid.value, process->comm });
}

static void free_row(void *row)
{
	record_free(((struct caller_row *)row)->busiest);
}

static void publish(struct pane *pane, int64_t span_ns)
{
	hash_map_for_each(struct caller_row, row, pane->state) {
		row->idle_ns = row->calls ? 0 : row->idle_ns + span_ns;
		if (row->idle_ns > LINGER_NS) {
			free_row(row);
			hash_map_remove(pane->state, row);
			continue;
		}
		show_caller(pane, row, span_ns);
		row->calls = 0;
		row->cost_ns = (struct num){ 0 };
	}
}

static void release(void *rows)
{
	hash_map_clear(rows, free_row);
}

void add_caller_pane(struct hash_map *panes, const struct header *header)
{
	static const struct pane_ops ops = { sizeof(struct hash_map), take, publish, release };
	struct pane *pane = add_pane(panes, header, "vdso.calls", &ops);

	if (!pane)
		return;
	memcpy(pane->columns, caller_columns, sizeof(caller_columns));
	pane->quiet = format_text("No clock system calls.");
}
