// SPDX-License-Identifier: GPL-2.0-only
#include "views/page/chart.h"

#include <stdlib.h>

#include "util/text.h"
#include "views/page/html.h"

void open_lane(const struct axis *axis, enum lane_shape shape, const char *name, const char *detail)
{
	printf("<div class=\"lane%s\"><div class=\"side\">", shape == LANE_JOINED ? " joined" : "");
	print_markup(stdout, name);
	if (shape == LANE_JOINED) {
		putchar(' ');
		print_markup(stdout, detail);
	} else if (*detail) {
		html_element("small", NULL, "%s", detail);
	}
	printf("</div><div class=\"plot%s\"><svg role=\"img\" viewBox=\"0 0 %g %g\" preserveAspectRatio=\"none\" aria-label=\"",
	       shape == LANE_TALL ? "" : " low", PLOT_WIDTH, PLOT_HEIGHT);
	print_markup(stdout, name);
	fputs("\"><path class=\"rule\" d=\"", stdout);
	for (int i = 0; i * axis->step <= axis->length; i++)
		printf("M%.1f 0V%g", PLOT_WIDTH * i * axis->step / axis->length, PLOT_HEIGHT);
	puts("\"/>");
}

void close_plot(void)
{
	fputs("</svg>", stdout);
}

void close_lane(void)
{
	puts("</div></div>");
}

void print_axis(const struct axis *axis, char *(*label)(double position))
{
	fputs("<div class=\"lane\"><div></div><div class=\"axis\">", stdout);
	for (int i = 0; i * axis->step <= axis->length; i++) {
		double percent = 100 * i * axis->step / axis->length;
		char *text = label(i * axis->step);

		/* A label at the far end must not stick out of the page. */
		printf("<span%s style=\"left:%.1f%%%s\">", i ? "" : " class=\"first\"", percent,
		       percent > 94 ? ";transform:translateX(-100%)" : "");
		print_markup(stdout, text);
		fputs("</span>", stdout);
		free(text);
	}
	close_lane();
}

void append_spark(char **line, double height)
{
	static const char *const bars[] = { "\u2581", "\u2582", "\u2583", "\u2584",
					    "\u2585", "\u2586", "\u2587", "\u2588" };

	append(line, "%s", height > 0 ? bars[height < 1 ? (int)(height * 8) : 7] : " ");
}
