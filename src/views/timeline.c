// SPDX-License-Identifier: GPL-2.0-only
#include "views/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "util/text.h"
#include "views/page/html.h"

#define TEXT_COLUMNS 50
#define MAX_AXIS_STEPS 8

/* A lane's figures: for each layer and bucket, the height of the stack up to that layer. */
struct heights {
	double of[BAR_PARTS][SERIES_BUCKETS];
	size_t buckets;
	double peak, total;
};

static void measure(const struct lane *lane, int64_t duration_ns, struct heights *heights)
{
	heights->buckets = bucket_count(duration_ns);
	for (size_t layer = 0; layer < lane->layer_count; layer++) {
		struct series series = series_over(&lane->layers[layer], duration_ns);

		for (size_t i = 0; i < heights->buckets; i++) {
			struct span span = bucket_span(i, duration_ns);
			double height = series.amounts[i] / (double)(span.to_ns - span.from_ns);

			height = lane->scale == PER_SECOND ? height * NSEC_PER_SEC
				 : lane->scale == MARKS	   ? height > 0
							   : fmin(height, 1);
			heights->of[layer][i] = height + (layer ? heights->of[layer - 1][i] : 0);
			heights->peak = fmax(heights->peak, heights->of[layer][i]);
			heights->total += series.amounts[i];
		}
	}
}

static struct text512 detail_of(const struct timeline *timeline, const struct lane *lane,
				const struct heights *heights)
{
	const struct digest *digest = timeline->digest;

	if (lane->detail)
		return lane->detail(timeline, heights->total);
	if (!heights->total)
		return format_text("none");
	if (lane->scale == SHARE_OF_TIME)
		return format_text("%s of the time",
				   show_percent(heights->total / (double)digest->duration_ns).text);
	return format_text("peak %s %s/s", show_figure(heights->peak).text, lane->unit);
}

double timeline_x(const struct timeline *timeline, int64_t time_ns)
{
	return PLOT_WIDTH * (double)time_ns / timeline->axis.length;
}

static void draw_layer(const struct timeline *timeline, const double *values, size_t buckets,
		       double full, const char *class)
{
	double y = PLOT_HEIGHT;

	printf("<path class=\"area %s\" d=\"M0 %g", class, y);
	for (size_t i = 0; i < buckets; i++) {
		/* Anything at all stays visible beside a tall peak. */
		double height = values[i] > 0 ? fmax(round(PLOT_HEIGHT * values[i] / full), 2) : 0;

		if (PLOT_HEIGHT - height == y)
			continue;
		y = PLOT_HEIGHT - height;
		printf("H%.1fV%g",
		       timeline_x(timeline, bucket_span(i, timeline->digest->duration_ns).from_ns),
		       y);
	}
	printf("H%gV%gZ\"/>\n", PLOT_WIDTH, PLOT_HEIGHT);
}

static void draw_marks(const struct timeline *timeline, const struct heights *heights)
{
	for (size_t i = 0; i < heights->buckets; i++) {
		struct span span = bucket_span(i, timeline->digest->duration_ns);

		if (!heights->of[0][i])
			continue;
		printf("<path class=\"mark\" d=\"M%.1f 0V%g\">",
		       timeline_x(timeline, span.from_ns + (span.to_ns - span.from_ns) / 2),
		       PLOT_HEIGHT);
		html_element("title", NULL, "at %s", show_elapsed(span.to_ns).text);
		fputs("</path>", stdout);
	}
}

static void draw_lane(const struct timeline *timeline, const struct lane *lane,
		      const struct heights *heights, const char *detail)
{
	open_lane(&timeline->axis, lane->shape, lane->name, detail);
	if (lane->scale == MARKS)
		draw_marks(timeline, heights);
	for (size_t layer = lane->layer_count; lane->scale != MARKS && layer--;)
		draw_layer(timeline, heights->of[layer], heights->buckets,
			   lane->scale == PER_SECOND ? heights->peak : 1,
			   lane->class ? lane->class : format_text("part%zu", layer).text);
	close_plot();
	if (lane->overlay)
		lane->overlay(timeline);
	close_lane();
}

/* Each character shows the highest of its buckets, so that a spike survives. */
static void write_lane(struct timeline *timeline, const struct lane *lane,
		       const struct heights *heights, const char *detail)
{
	double full = lane->scale == PER_SECOND ? heights->peak : 1;
	char *line = NULL;

	for (size_t column = 0; column < TEXT_COLUMNS; column++) {
		size_t i = column * heights->buckets / TEXT_COLUMNS;
		double height = 0;

		do
			height = fmax(height, heights->of[lane->layer_count - 1][i]);
		while (++i < (column + 1) * heights->buckets / TEXT_COLUMNS);
		append_spark(&line, height ? height / full : 0);
	}
	add_cell(&timeline->text, "%s%s", lane->shape == LANE_JOINED ? "  " : "", lane->name);
	add_cell(&timeline->text, "|%s|", line);
	add_cell(&timeline->text, "%s", detail);
	free(line);
}

void print_lane(struct timeline *timeline, struct lane lane)
{
	struct heights heights = { 0 };
	struct text512 detail;

	measure(&lane, timeline->digest->duration_ns, &heights);
	detail = detail_of(timeline, &lane, &heights);
	if (timeline->page->format == FORMAT_HTML)
		draw_lane(timeline, &lane, &heights, detail.text);
	else
		write_lane(timeline, &lane, &heights, detail.text);
}

/* A round length of time that gives a handful of steps. */
static double axis_step(double length_ns)
{
	static const int seconds[] = { 15,   30,   60,	 120,	300,   600,  900,
				       1800, 3600, 7200, 10800, 21600, 43200 };
	static const int digits[] = { 1, 2, 5 };
	double least_ns = length_ns / MAX_AXIS_STEPS, unit_ns = 1;

	if (least_ns > 10.0 * NSEC_PER_SEC) {
		for (size_t i = 0; i < ARRAY_SIZE(seconds); i++)
			if ((double)seconds[i] * NSEC_PER_SEC >= least_ns)
				return (double)seconds[i] * NSEC_PER_SEC;
		unit_ns = 86400.0 * NSEC_PER_SEC;
	}
	for (size_t i = 0;; i = (i + 1) % ARRAY_SIZE(digits), unit_ns *= i ? 1 : 10)
		if (digits[i] * unit_ns >= least_ns)
			return digits[i] * unit_ns;
}

static char *label_time(double ns)
{
	return xstrdup(show_elapsed((int64_t)ns).text);
}

void print_timeline(const struct page *page, const struct digest *digest)
{
	struct text512 span =
		format_text("0%*s", TEXT_COLUMNS + 1, show_elapsed(digest->duration_ns).text);
	const struct column columns[] = { { "" }, { span.text }, { "" }, { 0 } };
	double length_ns = (double)digest->duration_ns;
	struct timeline timeline = {
		digest, page, { length_ns, axis_step(length_ns) }, { columns }
	};

	page->heading("Timeline");
	for_each_subject(views)
		if (views->print_lanes)
			views->print_lanes(&timeline);
	if (digest->lost.all)
		print_lane(&timeline, (struct lane){ "Events lost", PER_SECOND, LANE_TALL,
						     &digest->lost.series, 1, "unsure", "events" });
	page_grid(page, &timeline.text);
	if (page->format == FORMAT_HTML)
		print_axis(&timeline.axis, label_time);
	if (page->format == FORMAT_HTML && timeline.legend)
		html_legend(timeline.legend);
	if (*timeline.footnote.text)
		page_say(page, TONE_QUIET, "%s", timeline.footnote.text);
}
