// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "views/digest/notes.h"
#include "views/page/html.h"
#include "views/text.h"

#define QUEUES_LISTED 64
#define CALLERS_LISTED 15

static void say_rest(const struct page *page, int64_t count, int64_t shown, const char *noun)
{
	if (count > shown)
		page_say(page, TONE_QUIET, "And %s more %s.", show_count(count - shown).text, noun);
}

static void say_dropped(const struct page *page, const struct ranking *ranking, const char *names,
			const char *things)
{
	if (ranking->dropped)
		page_say(
			page, TONE_QUIET,
			"Over %s %s were seen, so the smallest were left out, with %s %s. A count above may be short by up to %s.",
			show_count((int64_t)ranking->limit).text, names,
			show_count(ranking->dropped).text, things, show_count(ranking->error).text);
}

static void add_queue_row(struct grid *grid, const struct queue_total *queue, int64_t duration_ns)
{
	const struct napi_activity *sum = &queue->sum;
	double amounts[QUEUE_SERIES], packets = (double)queue->ranked.weight;
	struct cell *bar;

	activity_amounts(sum, amounts);
	add_cell(grid, "%s", queue_name(&sum->queue).text);
	add_cell(grid, "%s", show_count(queue->ranked.weight).text);
	bar = add_cell(grid, "%s", "");
	for (int i = 0; i < BAR_PARTS; i++) {
		bar->parts[i] = amounts[i] / packets;
		add_cell(grid, "%s", show_percent(bar->parts[i]).text);
	}
	add_cell(grid, "%s",
		 sum->suspended_ns.known
			 ? show_percent(amounts[SUSPENDED_NS] / (double)duration_ns).text
			 : "-");
	add_cell(grid, "%s", queue->tuning ? queue->tuning : "");
}

void print_queues(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "queue", COLUMN_NAME },
		{ "packets", COLUMN_NUMBER },
		{ "", COLUMN_BAR },
		{ "busy poll", COLUMN_NUMBER },
		{ "softirq", COLUMN_NUMBER },
		{ "thread", COLUMN_NUMBER },
		{ "time suspended", COLUMN_NUMBER },
		{ "settings", COLUMN_REMARK },
		{ 0 },
	};
	struct grid grid = { columns };
	int64_t count = 0;

	hash_map_for_each(struct queue_total, queue, &digest->queues.table)
		if (queue->ranked.weight && count++ < QUEUES_LISTED)
			add_queue_row(&grid, queue, digest->duration_ns);
	if (!count)
		return;
	page->heading("Packet delivery");
	page_grid(page, &grid);
	say_rest(page, count, QUEUES_LISTED, "with fewer packets");
	say_dropped(page, &digest->queues, "queues", "packets");
}

static void add_count(struct grid *grid, const struct digest *digest, int64_t count)
{
	const struct calls *calls = &digest->calls;
	double all = (double)calls->of[FALLBACKS].all.ranked.weight +
		     (double)calls->of[UNSERVED].all.ranked.weight;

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
				  &digest->calls.of[class].workloads.table) {
			count++;
			if (place++ >= (class == FALLBACKS ? CALLERS_LISTED : CALLERS_LISTED / 3))
				continue;
			shown++;
			add_workload(&grid, total->workload, total->comm.text);
			add_count(&grid, digest, total->ranked.weight);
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
		say_dropped(page, &digest->calls.of[class].workloads, "workloads", "calls");
}

void print_callers(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "workload", COLUMN_NAME },   { "calls, about", COLUMN_NUMBER },
		{ "a second", COLUMN_NUMBER }, { "", COLUMN_BAR },
		{ "function", COLUMN_NAME },   { 0 },
	};
	const struct calls *calls = &digest->calls;
	struct grid grid = { columns };
	int64_t count = 0;

	if (!calls->of[FALLBACKS].all.ranked.weight && !calls->of[UNSERVED].all.ranked.weight)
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

static bool is_total(const struct record *record)
{
	return record->type->summary == SUMMARY_TOTALS;
}

/* Events in order of time, then totals. */
static int earliest_first(const void *left, const void *right)
{
	const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;

	if (is_total(a) || is_total(b))
		return is_total(a) - is_total(b);
	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void add_notes(struct grid *grid, const struct digest *digest)
{
	struct hash_map listed = { 0 };

	hash_map_for_each(struct topic, topic, &digest->topics) {
		int place = 0;

		hash_map_for_each(struct note, note, &topic->notes.table)
			if (place++ < NOTES_KEPT)
				*(struct record **)hash_map_get(&listed, &note, sizeof(void *),
								sizeof(void *), NULL) =
					note->record;
	}
	hash_map_sort(&listed, earliest_first);
	hash_map_for_each(struct record *, record, &listed) {
		char *text = describe_record(*record);

		if (!text)
			continue;
		add_cell(grid, "%s",
			 is_total(*record)
				 ? "any time"
				 : show_elapsed(time_in_run(digest->header, *record)).text);
		add_cell(grid, "%s", (*record)->type->name);
		add_cell(grid, "%s", text);
		free(text);
	}
	hash_map_clear(&listed, NULL);
}

void print_notes(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "at", COLUMN_NUMBER }, { "record", COLUMN_WORDS }, { "what", COLUMN_NAME }, { 0 }
	};
	struct grid grid = { columns };

	add_notes(&grid, digest);
	if (!hash_map_size(&grid.cells))
		return;
	page->heading("State and events");
	page_grid(page, &grid);
	hash_map_for_each(struct topic, topic, &digest->topics) {
		if (topic->type->summary != SUMMARY_TOTALS)
			say_rest(page, topic->records, NOTES_KEPT,
				 format_text("of %s", topic->type->name).text);
		else if (hash_map_size(&topic->notes.table) > NOTES_KEPT)
			page_say(page, TONE_QUIET, "And smaller totals of %s.", topic->type->name);
	}
}

static void add_cost(struct grid *grid, struct num ps)
{
	add_cell(grid, "%s", ps.known ? show_figure((double)ps.value / 1000).text : "-");
}

void print_costs(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "clock", COLUMN_NAME },
		{ "median", COLUMN_NUMBER },
		{ "", COLUMN_BAR },
		{ "10th", COLUMN_NUMBER },
		{ "90th", COLUMN_NUMBER },
		{ "cold cache", COLUMN_NUMBER },
		{ 0 },
	};
	struct grid grid = { columns };
	double dearest = 1;

	hash_map_for_each(struct bench_clock *, cost, &digest->costs)
		dearest = fmax(dearest, (double)(*cost)->hot.median_ps.value);
	hash_map_for_each(struct bench_clock *, slot, &digest->costs) {
		const struct bench_clock *cost = *slot;

		add_cell(&grid, "%s", cost_name(cost).text);
		add_cost(&grid, cost->hot.median_ps);
		add_cell(&grid, "%s", "")->parts[!!cost->enters_kernel.value] =
			(double)cost->hot.median_ps.value / dearest;
		add_cost(&grid, cost->hot.p10_ps);
		add_cost(&grid, cost->hot.p90_ps);
		add_cost(&grid, cost->cold.median_ps);
	}
	page->heading("Nanoseconds a call");
	html_legend((const char *[]){ "stays in user space", "enters the kernel", NULL });
	page_grid(page, &grid);
}
