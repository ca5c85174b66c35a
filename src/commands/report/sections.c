// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/sections.h"

#include <math.h>
#include <stdlib.h>

#include "views/digest/notes.h"
#include "views/page/html.h"
#include "views/page/remainders.h"
#include "views/text.h"

static void print_some_subjects(const struct page *page, const struct digest *digest, bool first)
{
	for_each_subject(views)
		if (views->print_sections && views->sections_first == first)
			views->print_sections(page, digest);
}

void print_subjects(const struct page *page, const struct digest *digest)
{
	print_some_subjects(page, digest, true);
	print_some_subjects(page, digest, false);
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
			say_rest(page, topic->listable, NOTES_KEPT,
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
