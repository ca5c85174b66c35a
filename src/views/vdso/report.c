// SPDX-License-Identifier: GPL-2.0-only
/* Clock system calls in a report: their lanes, their top callers, and the same in JSON. */
#include <math.h>
#include <string.h>

#include "views/digest/json.h"
#include "views/page/remainders.h"
#include "views/timeline.h"
#include "views/vdso/views.h"

#define CALLERS_LISTED 15

static const struct calls *calls_in(const struct digest *digest)
{
	return digest_totals(digest, &vdso_views);
}

void print_call_lanes(struct timeline *timeline)
{
	const struct calls *calls = calls_in(timeline->digest);

	if (calls->of[FALLBACKS]->watched)
		print_lane(timeline,
			   (struct lane){ "vDSO fallbacks", PER_SECOND, LANE_TALL,
					  &calls->of[FALLBACKS]->series, 1, "bad", "calls" });
	if (calls->of[UNSERVED]->all.ranked.weight)
		print_lane(timeline,
			   (struct lane){ "Clocks outside the vDSO", PER_SECOND, LANE_TALL,
					  &calls->of[UNSERVED]->series, 1, "quiet", "calls" });
}

static void add_count(struct grid *grid, const struct digest *digest, int64_t count)
{
	const struct calls *calls = calls_in(digest);
	double all = (double)calls->of[FALLBACKS]->all.ranked.weight +
		     (double)calls->of[UNSERVED]->all.ranked.weight;

	add_cell(grid, "%s", show_count(count).text);
	add_cell(grid, "%s", show_figure((double)count / digest_seconds(digest)).text);
	add_cell(grid, "%s", "")->parts[0] = all ? fmin((double)count / all, 1) : 0;
}

/* With the process, unless the workload is named after it. */
static void add_workload(struct grid *grid, const char *workload, const char *comm)
{
	if (strstr(workload, comm))
		add_cell(grid, "%s", workload);
	else
		add_cell(grid, "%s (%s)", workload, comm);
}

static void print_workloads(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "workload", COLUMN_NAME },	 { "calls", COLUMN_NUMBER },
		{ "a second", COLUMN_NUMBER },	 { "", COLUMN_BAR },
		{ "CPU time", COLUMN_NUMBER },	 { "reason", COLUMN_WORDS },
		{ "busiest call", COLUMN_NAME }, { 0 },
	};
	struct grid grid = { columns };
	int64_t count = 0, shown = 0;

	for (int class = 0; class < CALL_CLASSES; class ++) {
		int64_t place = 0;

		hash_map_for_each(struct call_total, total,
				  &calls_in(digest)->of[class]->names.table) {
			count++;
			if (place++ >= (class == FALLBACKS ? CALLERS_LISTED : CALLERS_LISTED / 3))
				continue;
			shown++;
			add_workload(&grid, total->count.name, total->count.comm.text);
			add_count(&grid, digest, total->count.ranked.weight);
			add_cell(&grid, "%s",
				 total->cost_ns.known ? show_duration(total->cost_ns.value).text
						      : "-");
			add_cell(&grid, "%s", total->reason.text);
			add_cell(&grid, "%s", total->call.text);
		}
	}
	page_grid(page, &grid);
	say_rest(page, count, shown, "with fewer calls");
	for (int class = 0; class < CALL_CLASSES; class ++)
		say_dropped(page, &calls_in(digest)->of[class]->names, "workloads", "calls");
}

void print_callers(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "workload", COLUMN_NAME },   { "calls, about", COLUMN_NUMBER },
		{ "a second", COLUMN_NUMBER }, { "", COLUMN_BAR },
		{ "function", COLUMN_NAME },   { 0 },
	};
	const struct calls *calls = calls_in(digest);
	struct grid grid = { columns };
	int64_t count = 0;

	if (!calls->of[FALLBACKS]->all.ranked.weight && !calls->of[UNSERVED]->all.ranked.weight)
		return;
	page->heading("Top callers of clock system calls");
	print_workloads(page, digest);
	hash_map_for_each(struct caller_total, total, &calls->callers.table) {
		if (count++ >= CALLERS_LISTED)
			continue;
		add_workload(&grid, total->workload, total->comm.text);
		add_count(&grid, digest, total->ranked.weight);
		add_cell(&grid, "%s", total->caller);
	}
	if (count)
		page->heading("Their functions");
	else
		page_say(page, TONE_QUIET, "Record with --stacks to name their functions.");
	page_grid(page, &grid);
	say_rest(page, count, CALLERS_LISTED, "with fewer calls");
	say_dropped(page, &calls->callers, "functions", "calls");
}

static void add_totals(struct json_object *list, const struct ranking *totals)
{
	hash_map_for_each(struct call_total, total, &totals->table) {
		struct json_object *item;

		if (json_object_array_length(list) == NAMES_LISTED)
			break;
		item = json_add_item(list);
		json_add_text(item, "workload", total->count.name);
		json_add_text(item, "comm", total->count.comm.text);
		json_add_number(item, "count", NUM(total->count.ranked.weight));
		json_add_number(item, "cost_ns", total->cost_ns);
		json_add_text(item, "reason", total->reason.text);
	}
}

static void add_calls(struct json_object *report, const struct digest *digest,
		      enum call_class class, const char *name)
{
	struct json_object *all = must_have(json_object_new_object());
	int64_t count = calls_in(digest)->of[class]->all.ranked.weight;

	json_object_object_add(report, name, all);
	json_add_number(all, "count", NUM(count));
	json_add_real(all, "per_second", (double)count / digest_seconds(digest));
	add_totals(json_add_list(all, "workloads"), &calls_in(digest)->of[class]->names);
	add_totals(json_add_list(all, "processes"), &calls_in(digest)->comms[class]);
}

static void add_callers(struct json_object *list, const struct digest *digest)
{
	hash_map_for_each(struct caller_total, total, &calls_in(digest)->callers.table) {
		struct json_object *item;

		if (json_object_array_length(list) == NAMES_LISTED)
			break;
		item = json_add_item(list);
		json_add_text(item, "workload", total->workload);
		json_add_text(item, "comm", total->comm.text);
		json_add_text(item, "caller", total->caller);
		json_add_number(item, "count", NUM(total->ranked.weight));
	}
}

void add_calls_json(struct json_object *report, const struct digest *digest)
{
	if (!digest_saw(digest, "vdso.calls"))
		return;
	for (enum call_class class = 0; class < CALL_CLASSES; class ++)
		add_calls(report, digest, class, call_measures[class].name);
	add_callers(json_add_list(report, "callers"), digest);
}
