// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "rules/napi/queues.h"
#include "util/text.h"
#include "views/page/chart.h"
#include "views/page/html.h"

#define QUEUES_DRAWN 8
#define TEXT_COLUMNS 50
#define MAX_AXIS_STEPS 8

enum scale {
	PER_SECOND,
	SHARE_OF_TIME, /* the amounts are nanoseconds */
	MARKS,	       /* they are steps of the clock */
};

struct lane {
	const char *name;
	enum scale scale;
	enum lane_shape shape;
	const struct series *layers; /* stacked, the first at the bottom */
	size_t layer_count;
	const char *class; /* of a single layer */
	const char *unit;
	bool sources; /* name the clocksources over it */
};

struct timeline {
	const struct digest *digest;
	const struct page *page;
	struct axis axis;
	struct grid text;
};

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

static struct text512 detail_of(const struct lane *lane, const struct heights *heights,
				const struct digest *digest)
{
	if (lane->sources)
		return heights->total ? format_text("no vDSO %s of the time",
						    show_percent(heights->total /
								 (double)digest->duration_ns)
							    .text)
				      : format_text("%s", digest_clocksource(digest).text);
	if (!heights->total)
		return format_text("none");
	if (lane->scale == MARKS)
		return format_text("%s, by up to %s",
				   show_counted(llround(heights->total), "step").text,
				   show_elapsed(digest->clock.largest_step_ns).text);
	if (lane->scale == SHARE_OF_TIME)
		return format_text("%s of the time",
				   show_percent(heights->total / (double)digest->duration_ns).text);
	return format_text("peak %s %s/s", show_figure(heights->peak).text, lane->unit);
}

static double x_at(const struct timeline *timeline, int64_t time_ns)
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
		       x_at(timeline, bucket_span(i, timeline->digest->duration_ns).from_ns), y);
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
		       x_at(timeline, span.from_ns + (span.to_ns - span.from_ns) / 2), PLOT_HEIGHT);
		html_element("title", NULL, "at %s", show_elapsed(span.to_ns).text);
		fputs("</path>", stdout);
	}
}

static void name_sources(const struct timeline *timeline)
{
	const struct clock_history *clock = &timeline->digest->clock;
	int64_t count = clock->periods < SOURCES_KEPT ? clock->periods : SOURCES_KEPT - 1;

	for (int64_t i = 0; i < count; i++) {
		double from = x_at(timeline, clock->first[i].from_ns);
		double to = i + 1 < clock->periods ? x_at(timeline, clock->first[i + 1].from_ns)
						   : PLOT_WIDTH;

		printf("<b style=\"left:%.1f%%;width:%.1f%%%s\">", 100 * from / PLOT_WIDTH,
		       100 * fmax(to - from, 0) / PLOT_WIDTH, i ? ";border-left:2px solid" : "");
		print_markup(stdout, clock->first[i].name.text);
		fputs("</b>", stdout);
	}
}

static void draw_lane(const struct timeline *timeline, const struct lane *lane,
		      const struct heights *heights, const char *detail)
{
	open_lane(&timeline->axis, lane->shape, lane->name,
		  lane->sources && !heights->total ? "" : detail);
	if (lane->scale == MARKS)
		draw_marks(timeline, heights);
	for (size_t layer = lane->layer_count; lane->scale != MARKS && layer--;)
		draw_layer(timeline, heights->of[layer], heights->buckets,
			   lane->scale == PER_SECOND ? heights->peak : 1,
			   lane->class ? lane->class : format_text("part%zu", layer).text);
	close_plot();
	if (lane->sources)
		name_sources(timeline);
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

static void print_lane(struct timeline *timeline, struct lane lane)
{
	struct heights heights = { 0 };
	struct text512 detail;

	measure(&lane, timeline->digest->duration_ns, &heights);
	detail = detail_of(&lane, &heights, timeline->digest);
	if (timeline->page->format == FORMAT_HTML)
		draw_lane(timeline, &lane, &heights, detail.text);
	else
		write_lane(timeline, &lane, &heights, detail.text);
}

static void print_clock_lanes(struct timeline *timeline)
{
	const struct digest *digest = timeline->digest;
	const struct calls *calls = &digest->calls;

	if (digest_saw(digest, "vdso.calls"))
		print_lane(timeline,
			   (struct lane){ "vDSO fallbacks", PER_SECOND, LANE_TALL,
					  &calls->of[FALLBACKS].series, 1, "bad", "calls" });
	if (calls->of[UNSERVED].all.ranked.weight)
		print_lane(timeline,
			   (struct lane){ "Clocks outside the vDSO", PER_SECOND, LANE_TALL,
					  &calls->of[UNSERVED].series, 1, "quiet", "calls" });
	if (digest->clock.periods)
		print_lane(timeline,
			   (struct lane){ "Clocksource", SHARE_OF_TIME, LANE_LOW,
					  &digest->clock.slow_ns, 1, "bad", .sources = true });
	if (digest_saw(digest, "clock.setting"))
		print_lane(timeline, (struct lane){ "Clock steps", MARKS, LANE_LOW,
						    &digest->clock.steps, 1 });
}

/* Returns how many had traffic. Beside a busy queue, one with a little chatter gets no lane. */
static int64_t print_queue_lanes(struct timeline *timeline)
{
	int64_t count = 0;

	hash_map_for_each(struct queue_total, queue, &timeline->digest->queues.table) {
		if (queue->ranked.weight < (count ? MIN_PACKETS_FOR_VERDICT : 1))
			break;
		if (count++ >= QUEUES_DRAWN)
			continue;
		print_lane(timeline,
			   (struct lane){ queue_name(&queue->sum.queue).text, PER_SECOND, LANE_TALL,
					  queue->series, SUSPENDED_NS, NULL, "packets" });
		if (queue->sum.suspended_ns.value)
			print_lane(timeline,
				   (struct lane){ "IRQs suspended", SHARE_OF_TIME, LANE_JOINED,
						  &queue->series[SUSPENDED_NS], 1, "good" });
	}
	return count;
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
	int64_t queues;

	page->heading("Timeline");
	print_clock_lanes(&timeline);
	queues = print_queue_lanes(&timeline);
	if (digest->lost.all)
		print_lane(&timeline, (struct lane){ "Events lost", PER_SECOND, LANE_TALL,
						     &digest->lost.series, 1, "unsure", "events" });
	page_grid(page, &timeline.text);
	if (page->format == FORMAT_HTML)
		print_axis(&timeline.axis, label_time);
	if (page->format == FORMAT_HTML && queues)
		html_legend((const char *[]){ "busy poll", "softirq", "NAPI thread", NULL });
	if (queues > QUEUES_DRAWN)
		page_say(page, TONE_QUIET, "The %d busiest of %s are drawn.", QUEUES_DRAWN,
			 show_counted(queues, "queue").text);
}
