// SPDX-License-Identifier: GPL-2.0-only
#include "views/page/histograms.h"

#include <ctype.h>
#include <math.h>

#include "views/page/html.h"
#include "views/text.h"

#define TEXT_BAR_WIDTH 40
#define HTML_BAR_HEIGHT 72

struct bars {
	const struct histogram_shape *shape;
	size_t first, last;
	const int64_t *counts;
	double tallest;
};

static struct text512 bucket_name(const struct histogram_shape *shape, size_t bucket,
				  const char *below, const char *above)
{
	bool last = bucket == shape->buckets - 1;

	return format_text("%s%s", last ? above : below,
			   show_duration(bucket_bound_ns(shape, bucket - last)).text);
}

static struct text512 quantile_name(const struct histogram_shape *shape,
				    const struct histogram *histogram, int percent)
{
	return bucket_name(shape, histogram_quantile(histogram, percent), "up to ", "over ");
}

static void draw_html(const struct bars *bars)
{
	fputs("<div class=\"columns\">", stdout);
	for (size_t i = bars->first; i <= bars->last; i++) {
		double count = (double)bars->counts[i];

		printf("<div><div>%s<i class=\"part0\" style=\"height:%.0fpx\"></i></div>",
		       count ? show_count(bars->counts[i]).text : "",
		       ceil(HTML_BAR_HEIGHT * count / bars->tallest));
		html_element("span", NULL, "%s", bucket_name(bars->shape, i, "\u2264", ">").text);
		fputs("</div>", stdout);
	}
	puts("</div>");
}

static void draw_text(const struct bars *bars)
{
	for (size_t i = bars->first; i <= bars->last; i++) {
		int width = (int)ceil(TEXT_BAR_WIDTH * (double)bars->counts[i] / bars->tallest);

		printf("  %16s %11s%s", bucket_name(bars->shape, i, "up to ", "over ").text,
		       show_count(bars->counts[i]).text, width ? " " : "");
		while (width--)
			fputs("\u2588", stdout);
		putchar('\n');
	}
}

static void draw(const struct page *page, const struct titled_histogram *item, struct bars bars)
{
	struct text512 quantiles = format_text("Median %s; 99th percentile %s.",
					       quantile_name(bars.shape, item->histogram, 50).text,
					       quantile_name(bars.shape, item->histogram, 99).text);

	bars.counts = item->histogram->counts;
	for (size_t i = bars.first; i <= bars.last; i++)
		bars.tallest = fmax(bars.tallest, (double)bars.counts[i]);
	if (page->format != FORMAT_HTML) {
		print_line("  %s, %s", item->title.text, item->remark.text);
		draw_text(&bars);
		print_line("  %s", quantiles.text);
		return;
	}
	fputs("<div>", stdout);
	html_element("h3", NULL, "%s", item->title.text);
	page_say(page, TONE_QUIET, "%c%s. %s", toupper(*item->remark.text), item->remark.text + 1,
		 quantiles.text);
	draw_html(&bars);
	puts("</div>");
}

void page_histograms(const struct page *page, const struct histogram_shape *shape,
		     const struct titled_histogram *items, size_t count)
{
	struct bars bars = { shape, .first = shape->buckets };
	bool html = page->format == FORMAT_HTML;

	for (size_t i = 0; i < count; i++)
		for (size_t bucket = 0; bucket < shape->buckets; bucket++) {
			if (!items[i].histogram->counts[bucket])
				continue;
			bars.first = bucket < bars.first ? bucket : bars.first;
			bars.last = bucket > bars.last ? bucket : bars.last;
		}
	fputs(html ? "<div class=\"tiles\">" : "", stdout);
	for (size_t i = 0; i < count; i++)
		draw(page, &items[i], bars);
	fputs(html ? "</div>\n" : "", stdout);
}
