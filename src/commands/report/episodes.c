// SPDX-License-Identifier: GPL-2.0-only
/* Histograms of how long suspension episodes lasted. */
#include <math.h>

#include "commands/report/sections.h"
#include "views/page/html.h"
#include "views/text.h"

#define HISTOGRAMS_DRAWN 8
#define TEXT_BAR_WIDTH 40

struct bars {
	const int64_t *counts;
	size_t first, last;
	double tallest;
};

static struct text512 bucket_name(size_t bucket, const char *below, const char *above)
{
	bool last = bucket == EPISODE_BUCKETS - 1;

	return format_text("%s%s", last ? above : below,
			   show_duration(episode_limit_ns(bucket - last)).text);
}

static void draw_histogram(const struct bars *histogram)
{
	fputs("<div class=\"columns\">", stdout);
	for (size_t i = histogram->first; i <= histogram->last; i++) {
		double count = (double)histogram->counts[i];

		printf("<div><div>%s<i class=\"part0\" style=\"height:%.0fpx\"></i></div>",
		       count ? show_count(histogram->counts[i]).text : "",
		       ceil(72 * count / histogram->tallest));
		html_element("span", NULL, "%s", bucket_name(i, "\u2264", ">").text);
		fputs("</div>", stdout);
	}
	puts("</div>");
}

static void write_histogram(const struct bars *histogram)
{
	for (size_t i = histogram->first; i <= histogram->last; i++) {
		int width = (int)ceil(TEXT_BAR_WIDTH * (double)histogram->counts[i] /
				      histogram->tallest);

		printf("  %16s %11s%s", bucket_name(i, "up to ", "over ").text,
		       show_count(histogram->counts[i]).text, width ? " " : "");
		while (width--)
			fputs("\u2588", stdout);
		putchar('\n');
	}
}

/* All get the same buckets, so that they can be compared by eye. */
static size_t choose_histograms(const struct digest *digest, const struct queue_total **chosen,
				struct bars *range)
{
	size_t count = 0;

	*range = (struct bars){ .first = EPISODE_BUCKETS };
	hash_map_for_each(struct queue_total, queue, &digest->queues.table) {
		bool any = false;

		for (size_t i = 0; count < HISTOGRAMS_DRAWN && i < EPISODE_BUCKETS; i++) {
			if (!queue->episodes[i])
				continue;
			any = true;
			range->first = i < range->first ? i : range->first;
			range->last = i > range->last ? i : range->last;
		}
		if (any)
			chosen[count++] = queue;
	}
	return count;
}

void print_episodes(const struct page *page, const struct digest *digest)
{
	const struct queue_total *chosen[HISTOGRAMS_DRAWN];
	bool html = page->format == FORMAT_HTML;
	struct bars range;
	size_t count = choose_histograms(digest, chosen, &range);

	if (!count)
		return;
	page->heading("Suspension episodes, by duration");
	fputs(html ? "<div class=\"tiles\">" : "", stdout);
	for (size_t i = 0; i < count; i++) {
		struct bars histogram = { chosen[i]->episodes, range.first, range.last };
		const struct napi_activity *sum = &chosen[i]->sum;

		for (size_t bucket = 0; bucket < EPISODE_BUCKETS; bucket++)
			histogram.tallest =
				fmax(histogram.tallest, (double)histogram.counts[bucket]);
		if (!html) {
			print_line("  %s, ended: %s", queue_name(&sum->queue).text,
				   activity_endings(sum).text);
			write_histogram(&histogram);
			continue;
		}
		fputs("<div>", stdout);
		html_element("h3", NULL, "%s", queue_name(&sum->queue).text);
		page_say(page, TONE_QUIET, "Ended: %s.", activity_endings(sum).text);
		draw_histogram(&histogram);
		puts("</div>");
	}
	fputs(html ? "</div>\n" : "", stdout);
}
