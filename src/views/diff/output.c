// SPDX-License-Identifier: GPL-2.0-only
#include "views/diff/output.h"

#include <math.h>

#include "views/digest/json.h"

#define ROWS_LISTED 20 /* of each outcome and measure */
#define CHANGES_IN_JSON 5000

const enum tone outcome_tones[OUTCOMES] = { TONE_BAD, TONE_UNSURE, TONE_UNSURE, TONE_GOOD,
					    TONE_QUIET };

struct text512 show_measured(const char *unit, double value)
{
	if (isnan(value))
		return format_text("-");
	if (same_text(unit, "share"))
		return format_text("%s", show_percent(value).text);
	if (same_text(unit, "ns") && value >= NSEC_PER_MSEC)
		return format_text("%s", show_elapsed((int64_t)fmin(value, 9e18)).text);
	return format_text("%s%s", show_figure(value).text,
			   same_text(unit, "ns")	   ? " ns"
			   : same_text(unit, "ppm")	   ? " ppm"
			   : same_text(unit, "per_second") ? "/s"
							   : "");
}

static struct text512 show_side(const struct change *change, const char *state, double value)
{
	return state ? format_text("%s", state) : show_measured(change->unit, value);
}

struct text512 summarise_change(const struct change *change)
{
	if (!change->old_state && !change->unit)
		return format_text("%s", change->note);
	return format_text("%s, %s: %s to %s", change->measure->title, change->subject,
			   show_side(change, change->old_state, change->old).text,
			   show_side(change, change->new_state, change->new).text);
}

static struct text512 show_difference(const struct change *change)
{
	double ratio = change->new / change->old;

	if (isnan(change->old) || isnan(change->new) || change->old == change->new)
		return format_text("%s", "");
	if (same_text(change->unit, "share"))
		return format_text("%+ld points", lround(100 * (change->new - change->old)));
	if (!change->old)
		return format_text("from 0");
	return ratio >= 3 ? format_text("%s times", show_figure(ratio).text)
			  : format_text("%+ld%%", lround(100 * (ratio - 1)));
}

static void add_row(struct grid *grid, const struct change *change)
{
	enum tone tone = outcome_tones[change->outcome];

	add_cell(grid, "%s", outcome_names[change->outcome])->tone = tone;
	add_cell(grid, "%s", change->measure->title);
	add_cell(grid, "%s", change->subject);
	add_cell(grid, "%s", show_side(change, change->old_state, change->old).text);
	add_cell(grid, "%s", show_side(change, change->new_state, change->new).text);
	add_cell(grid, "%s", show_difference(change).text)->tone =
		change->outcome == OUTCOME_SAME ? TONE_PLAIN : tone;
	add_cell(grid, "%s",
		 isnan(change->limit) ? "" : show_measured(change->unit, change->limit).text);
	add_cell(grid, "%s", change->note ?: "");
}

static void print_changes(const struct page *page, const struct comparison *comparison, bool same)
{
	static const struct column columns[] = {
		{ "result", COLUMN_LABEL },
		{ "measure" },
		{ "of", COLUMN_NAME },
		{ "old", COLUMN_NUMBER },
		{ "new", COLUMN_NUMBER },
		{ "change", COLUMN_NUMBER },
		{ "limit", COLUMN_NUMBER },
		{ "note", COLUMN_REMARK },
		{ 0 },
	};
	struct grid grid = { columns };
	struct hash_map listed = { 0 };
	int64_t unlisted = 0;

	hash_map_for_each(struct change, change, &comparison->changes) {
		int64_t *alike = hash_map_get_named(&listed, sizeof(*alike), NULL, "%d %s",
						    change->outcome, change->measure->name);

		if ((change->outcome == OUTCOME_SAME) != same)
			continue;
		if ((same && change->slight) || (*alike)++ >= ROWS_LISTED)
			unlisted++;
		else
			add_row(&grid, change);
	}
	hash_map_clear(&listed, NULL);
	if (!hash_map_size(&grid.cells))
		return;
	page->heading(same ? "The same, within thresholds and noise" : "Changes");
	page_grid(page, &grid);
	if (unlisted)
		page_say(page, TONE_QUIET, "And %s more, which --json lists.",
			 show_count(unlisted).text);
}

static void add_run(struct grid *grid, const char *side, const struct digest *digest)
{
	add_cell(grid, "%s", side);
	add_cell(grid, "%s", digest->path);
	add_cell(grid, "%s", short_name(digest->header->host).text);
	add_cell(grid, "%s", short_name(digest->header->kernel).text);
	add_cell(grid, "%s", digest_clocksource(digest).text);
	add_cell(grid, "%s", show_elapsed(digest->duration_ns).text);
	add_cell(grid, "%s", show_count(digest->lost.all).text);
	add_cell(grid, "%.300s", digest->kind == KIND_TRACE ? digest->header->command ?: "" : "");
}

static void print_runs(const struct page *page, const struct comparison *comparison)
{
	static const struct column columns[] = {
		{ "run" },
		{ "recording", COLUMN_NAME },
		{ "host", COLUMN_NAME },
		{ "kernel", COLUMN_NAME },
		{ "clocksource" },
		{ "length", COLUMN_NUMBER },
		{ "lost", COLUMN_NUMBER },
		{ "command", COLUMN_REMARK },
		{ 0 },
	};
	struct grid grid = { columns };

	add_run(&grid, "old", comparison->old);
	add_run(&grid, "new", comparison->new);
	page->heading("Recordings");
	page_grid(page, &grid);
}

static void print_result(const struct page *page, const struct comparison *comparison)
{
	const int64_t *outcomes = comparison->outcomes;
	enum outcome outcome = overall_outcome(comparison);
	struct text512 rest = { "" };

	if (outcome == OUTCOME_REGRESSION && outcomes[OUTCOME_UNKNOWN])
		rest = format_text(", %s unknown", show_count(outcomes[OUTCOME_UNKNOWN]).text);
	for (int i = OUTCOME_WARNING; i <= OUTCOME_IMPROVEMENT; i++)
		if (outcomes[i])
			rest = format_text("%s, %s", rest.text,
					   show_counted(outcomes[i], outcome_names[i]).text);
	if (outcome == OUTCOME_REGRESSION)
		page_say(page, TONE_BAD, "%s%s.",
			 show_counted(outcomes[outcome], "regression").text, rest.text);
	else if (outcome == OUTCOME_UNKNOWN)
		page_say(page, TONE_UNSURE, "A regression cannot be ruled out: %s unknown%s.",
			 show_count(outcomes[outcome]).text, rest.text);
	else
		page_say(page, TONE_GOOD, "No regression%s.", rest.text);
}

/* Runs with different filters have an unknown change that says so. */
static void print_filter(const struct page *page, const struct comparison *comparison)
{
	struct json_object *scope = comparison->new->header->scope;

	if (!comparison->other_processes && scope && json_object_object_length(scope))
		page_say(page, TONE_QUIET, "Only: %.300s",
			 json_object_to_json_string_ext(scope, JSON_C_TO_STRING_NOSLASHESCAPE));
}

static void add_json_change(struct json_object *item, const struct change *change)
{
	json_add_text(item, "result", outcome_names[change->outcome]);
	json_add_text(item, "measure", change->measure->name);
	json_add_text(item, "subject", change->subject);
	json_add_text(item, "unit", change->unit);
	json_add_real(item, "old", change->old);
	json_add_real(item, "new", change->new);
	json_add_real(item, "limit", change->limit);
	json_add_text(item, "old_state", change->old_state);
	json_add_text(item, "new_state", change->new_state);
	json_add_text(item, "note", change->note);
}

static void print_json(const struct comparison *comparison)
{
	struct json_object *diff = must_have(json_object_new_object()), *list;
	struct json_object *counts = must_have(json_object_new_object());

	json_add_text(diff, "result", outcome_names[overall_outcome(comparison)]);
	json_object_object_add(diff, "results", counts);
	for (int i = 0; i < OUTCOMES; i++)
		json_add_number(counts, outcome_names[i], NUM(comparison->outcomes[i]));
	json_object_object_add(diff, "old", describe_run(comparison->old));
	json_object_object_add(diff, "new", describe_run(comparison->new));
	list = json_add_list(diff, "changes");
	hash_map_for_each(struct change, change, &comparison->changes)
		if (json_object_array_length(list) < CHANGES_IN_JSON)
			add_json_change(json_add_item(list), change);
	print_json_line("diff", comparison->new, diff);
}

void print_comparison(enum format format, const struct comparison *comparison)
{
	const struct page *page = page_for(format);

	if (format == FORMAT_JSON) {
		print_json(comparison);
		return;
	}
	page->begin(format_text("slowpath diff: %.200s to %.200s", comparison->old->path,
				comparison->new->path)
			    .text);
	print_result(page, comparison);
	print_filter(page, comparison);
	print_changes(page, comparison, false);
	print_changes(page, comparison, true);
	print_runs(page, comparison);
	page->end();
}
