// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/trend.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "views/diff/output.h"
#include "views/digest/json.h"
#include "views/page/chart.h"
#include "views/page/html.h"

#define MAX_LINES 512
#define LINES_DRAWN 24
#define MAX_AXIS_STEPS 10
#define MAX_DOTS 100
#define TEXT_COLUMNS 50

struct point {
	double value; /* NAN if it was not measured */
	bool regressed;
};

/* One measure of one subject, in each recording. */
struct trend_line {
	struct ranked ranked;
	const struct measure *measure;
	const char *unit;
	char *subject;
	struct point *points;
};

struct trend {
	size_t count;
	struct ranking lines;
	struct hash_map
		complete; /* by measure: for each run, whether a name that it lacks had none */
	struct grid runs;
	size_t regressions, unknowns;
};

static const struct column run_columns[] = {
	{ "#", COLUMN_NUMBER },
	{ "recording", COLUMN_NAME },
	{ "started" },
	{ "kernel", COLUMN_NAME },
	{ "failures", COLUMN_NUMBER },
	{ "against the one before", COLUMN_LABEL },
	{ "why", COLUMN_REMARK },
	{ 0 },
};

static void free_line(void *value)
{
	struct trend_line *line = value;

	free(line->subject);
	free(line->points);
}

/* What regressed comes first, then the totals and shares, then whatever is largest. */
static int64_t weight_of(const struct change *change)
{
	double size = fmin(fmax(change->old, change->new), 1e15);

	return (change->outcome == OUTCOME_REGRESSION ? INT64_C(1) << 61 : 0) +
	       (change->overall ? INT64_C(1) << 60 : 0) + (int64_t)size;
}

static void add_points(struct trend *trend, size_t at, const struct change *change)
{
	struct text512 key = format_text("%s %s", change->measure->name, change->subject);
	bool fresh;
	struct trend_line *line = ranking_get(&trend->lines, key.text, strlen(key.text), &fresh);

	if (fresh) {
		line->measure = change->measure;
		line->unit = change->unit;
		line->subject = xstrdup(change->subject);
		line->points = xalloc(trend->count * sizeof(*line->points));
		for (size_t i = 0; i < trend->count; i++)
			line->points[i].value = NAN;
	}
	if (!isnan(change->old))
		line->points[at - 1].value = change->old;
	line->points[at] = (struct point){ change->new, change->outcome == OUTCOME_REGRESSION };
	if (weight_of(change) > line->ranked.weight)
		line->ranked.weight = weight_of(change);
}

static bool compared_overall(const struct comparison *comparison, const struct measure *measure)
{
	hash_map_for_each(struct change, change, &comparison->changes)
		if (change->measure == measure && change->overall)
			return true;
	return false;
}

/* Points come from comparisons, so a run that could not be compared has counts that no line has. */
static void note_complete_counts(struct trend *trend, size_t at, const struct digest *digest,
				 const struct comparison *comparison)
{
	struct hash_map measures = { 0 };

	list_measures(&measures);
	hash_map_for_each(const struct measure *, measure, &measures) {
		const struct counts *counts = digest_counts(digest, *measure);
		bool *complete = hash_map_get(&trend->complete, measure, sizeof(void *),
					      trend->count * sizeof(bool), NULL);

		complete[at] |=
			counts && counts->watched && !counts->names.dropped &&
			(!counts->all.ranked.weight || compared_overall(comparison, *measure));
	}
	hash_map_clear(&measures, NULL);
}

/* comparison is NULL for the first. */
static void add_run(struct trend *trend, size_t at, const struct digest *digest,
		    const struct comparison *comparison)
{
	const struct change *worst = comparison ? hash_map_next(&comparison->changes, NULL) : NULL;
	enum outcome outcome = comparison ? overall_outcome(comparison) : OUTCOME_SAME;
	int64_t failures = digest_verdicts(digest)->results[RESULT_FAIL];

	trend->regressions += outcome == OUTCOME_REGRESSION;
	trend->unknowns += outcome == OUTCOME_UNKNOWN;
	add_cell(&trend->runs, "%zu", at + 1);
	add_cell(&trend->runs, "%s", digest->path);
	add_cell(&trend->runs, "%s", digest_start(digest).text);
	add_cell(&trend->runs, "%s", short_name(digest->header->kernel).text);
	add_cell(&trend->runs, "%s", digest_is_judged(digest) ? show_count(failures).text : "-")
		->tone = failures ? TONE_BAD : TONE_PLAIN;
	add_cell(&trend->runs, "%s", comparison ? outcome_names[outcome] : "")->tone =
		outcome_tones[outcome];
	add_cell(&trend->runs, "%s", outcome == OUTCOME_SAME ? "" : summarise_change(worst).text);
	if (!comparison)
		return;
	note_complete_counts(trend, at - 1, comparison->old, comparison);
	note_complete_counts(trend, at, digest, comparison);
	hash_map_for_each(struct change, change, &comparison->changes)
		if (!isnan(change->old) || !isnan(change->new))
			add_points(trend, at, change);
}

static void draw_line(const struct trend *trend, const struct trend_line *line, double peak)
{
	double last = (double)trend->count - 1;
	bool pen_down = false;

	fputs("<path class=\"line\" d=\"", stdout);
	for (size_t i = 0; i < trend->count; i++) {
		double value = line->points[i].value;

		if (!isnan(value))
			printf("%c%.1f %.0f", pen_down ? 'L' : 'M', PLOT_WIDTH * (double)i / last,
			       PLOT_HEIGHT * (0.95 - 0.85 * value / peak));
		pen_down = !isnan(value);
	}
	puts("\"/>");
	for (size_t i = 0, dots = 0; i < trend->count && dots < MAX_DOTS; i++) {
		const struct point *point = &line->points[i];

		if (isnan(point->value) || (trend->count > MAX_DOTS && !point->regressed))
			continue;
		dots++;
		printf("<path class=\"dot %s\" d=\"M%.1f %.0fh0\">",
		       point->regressed ? "bad" : "plain", PLOT_WIDTH * (double)i / last,
		       PLOT_HEIGHT * (0.95 - 0.85 * point->value / peak));
		html_element("title", NULL, "#%zu: %s", i + 1,
			     show_measured(line->unit, point->value).text);
		fputs("</path>", stdout);
	}
}

static void write_line(const struct trend *trend, const struct trend_line *line, double peak,
		       struct grid *grid)
{
	size_t columns = trend->count < TEXT_COLUMNS ? trend->count : TEXT_COLUMNS;
	char *text = NULL;

	for (size_t column = 0; column < columns; column++) {
		double highest = NAN;

		for (size_t i = column * trend->count / columns;
		     i < (column + 1) * trend->count / columns; i++)
			highest = fmax(highest, line->points[i].value);
		if (isnan(highest))
			append(&text, "?");
		else
			append_spark(&text, highest / peak);
	}
	add_cell(grid, "%s", line->measure->title);
	add_cell(grid, "%s", line->subject);
	add_cell(grid, "|%s|", text);
	add_cell(grid, "%s", show_measured(line->unit, line->points[0].value).text);
	add_cell(grid, "%s", show_measured(line->unit, line->points[trend->count - 1].value).text);
	add_cell(grid, "%s", show_measured(line->unit, peak).text);
	free(text);
}

/* Returns its peak. */
static double fill_gaps(const struct trend *trend, struct trend_line *line)
{
	const bool *complete = hash_map_find(&trend->complete, &line->measure, sizeof(void *));
	double peak = 0;

	for (size_t i = 0; i < trend->count; i++) {
		if (isnan(line->points[i].value) && complete && complete[i] &&
		    !trend->lines.dropped)
			line->points[i].value = 0;
		peak = fmax(peak, line->points[i].value);
	}
	return peak;
}

static char *label_run(double position)
{
	return xasprintf("#%.0f", position + 1);
}

static void print_lines(const struct page *page, struct trend *trend)
{
	static const struct column columns[] = {
		{ "measure" },
		{ "of", COLUMN_NAME },
		{ "" },
		{ "first", COLUMN_NUMBER },
		{ "last", COLUMN_NUMBER },
		{ "highest", COLUMN_NUMBER },
		{ 0 },
	};
	double last = (double)trend->count - 1;
	struct axis axis = { last, ceil(last / MAX_AXIS_STEPS) };
	struct grid grid = { columns };
	int64_t count = 0;

	page->heading("Trend");
	ranking_sort(&trend->lines);
	hash_map_for_each(struct trend_line, line, &trend->lines.table) {
		double peak = fill_gaps(trend, line);

		if (!peak || count++ >= LINES_DRAWN)
			continue;
		if (page->format != FORMAT_HTML) {
			write_line(trend, line, peak, &grid);
			continue;
		}
		open_lane(&axis, LANE_TALL, line->subject,
			  format_text("%s, up to %s", line->measure->title,
				      show_measured(line->unit, peak).text)
				  .text);
		draw_line(trend, line, peak);
		close_plot();
		close_lane();
	}
	page_grid(page, &grid);
	if (!count)
		page_say(page, TONE_QUIET, "These recordings have no rate, share or cost to draw.");
	else if (page->format == FORMAT_HTML)
		print_axis(&axis, label_run);
	if (count)
		page_say(page, TONE_QUIET, "Each row runs from 0 to its own highest figure. %s",
			 page->format == FORMAT_HTML
				 ? "A red dot is a regression, and a gap was not measured."
				 : "? was not measured.");
	if (count > LINES_DRAWN)
		page_say(page, TONE_QUIET,
			 "Only %d are drawn: regressions, totals, then the largest.", LINES_DRAWN);
}

/* A slow drift passes every comparison with the run before. */
static void print_drift(const struct page *page, struct comparison *whole)
{
	enum outcome outcome = compare(whole) ? OUTCOME_UNKNOWN : overall_outcome(whole);
	const struct change *worst = hash_map_next(&whole->changes, NULL);

	if (outcome == OUTCOME_SAME || !worst)
		page_say(page, TONE_GOOD, "The last compared with the first: no regression.");
	else
		page_say(page, outcome_tones[outcome], "The last compared with the first: %s (%s).",
			 outcome_names[outcome], summarise_change(worst).text);
	comparison_release(whole);
}

static void print_page(const struct page *page, struct trend *trend, struct comparison whole)
{
	page->begin(format_text("slowpath report: %zu recordings", trend->count).text);
	page_say(page,
		 trend->regressions ? TONE_BAD
		 : trend->unknowns  ? TONE_UNSURE
				    : TONE_GOOD,
		 "Each compared with the one before: %zu regressed, %zu unknown, %zu no worse.",
		 trend->regressions, trend->unknowns,
		 trend->count - 1 - trend->regressions - trend->unknowns);
	if (trend->count > 2)
		print_drift(page, &whole);
	print_lines(page, trend);
	page->heading("Recordings");
	page_grid(page, &trend->runs);
	page->end();
}

static const char *outcome_against(const struct digest *first, struct comparison latest)
{
	struct comparison whole = { first, latest.new, latest.thresholds };
	enum outcome outcome = compare(&whole) ? OUTCOME_UNKNOWN : overall_outcome(&whole);

	comparison_release(&whole);
	return outcome_names[outcome];
}

/* Only the new side of the first run's comparison is set. */
static int take_run(struct trend *trend, enum format format, size_t at, const struct digest *first,
		    struct comparison comparison)
{
	const struct digest *old = comparison.old, *new = comparison.new;
	int error = old ? compare(&comparison) : 0;

	if (!error && format == FORMAT_JSON) {
		struct json_object *report = describe_digest(new);

		json_add_text(report, "against_previous",
			      old ? outcome_names[overall_outcome(&comparison)] : NULL);
		json_add_text(report, "against_first",
			      old ? outcome_against(first, comparison) : NULL);
		print_json_line("report", new, report);
	} else if (!error) {
		add_run(trend, at, new, old ? &comparison : NULL);
	}
	comparison_release(&comparison);
	return error;
}

int print_trend(enum format format, char *const *paths, size_t count, const struct policy *policy,
		const struct thresholds *thresholds)
{
	struct trend trend = { count,
			       { MAX_LINES, sizeof(struct trend_line), free_line },
			       .runs = { run_columns } };
	struct digest *first = NULL, *old = NULL;
	int error = 0;

	for (size_t i = 0; !error && i < count; i++) {
		struct digest *new = digest_read(paths[i], &(struct digest_options){ policy });

		error = new ? take_run(&trend, format, i, first,
				       (struct comparison){ old, new, thresholds })
			    : -EIO;
		if (old != first)
			digest_free(old);
		old = new;
		first = i ? first : new;
	}
	if (!error && format != FORMAT_JSON)
		print_page(page_for(format), &trend, (struct comparison){ first, old, thresholds });
	if (old != first)
		digest_free(old);
	digest_free(first);
	grid_clear(&trend.runs);
	ranking_clear(&trend.lines);
	hash_map_clear(&trend.complete, NULL);
	return error;
}
