// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "views/page/html.h"
#include "util/text.h"

const char *const tone_classes[] = { "plain", "bad", "unsure", "good", "quiet" };

static const char *const column_classes[] = { "words", "name", "number", "label", "bar", "remark" };

void html_element(const char *tag, const char *class, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	if (class)
		printf("<%s class=\"%s\">", tag, class);
	else
		printf("<%s>", tag);
	print_markup(stdout, text);
	printf("</%s>\n", tag);
	free(text);
}

void html_legend(const char *const *names)
{
	fputs("<p class=\"legend\">", stdout);
	for (int i = 0; names[i]; i++) {
		printf("<span><i class=\"part%d\"></i>", i);
		print_markup(stdout, names[i]);
		fputs("</span> ", stdout);
	}
	puts("</p>");
}

/* The policy lets the page load nothing and run nothing, whatever a name might smuggle in. */
static void begin(const char *title)
{
	puts("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">");
	html_element("title", NULL, "%s", title);
	printf("<style>\n%s</style>\n</head>\n<body>\n<main>\n", html_style);
	html_element("h1", NULL, "%s", title);
}

static void heading(const char *text)
{
	html_element("h2", NULL, "%s", text);
}

static void paragraph(enum tone tone, const char *text)
{
	html_element("p", tone_classes[tone], "%s", text);
}

static void print_cell(const struct column *column, const struct cell *cell, size_t count)
{
	enum column_style style = column->style;

	if (style == COLUMN_REMARK && !*cell->text)
		return;
	if (style == COLUMN_REMARK)
		printf("</tr><tr><td class=\"remark\" colspan=\"%zu\">", count - 1);
	else
		printf("<td class=\"%s\" data-title=\"%s\">", column_classes[style], column->title);
	if (style == COLUMN_BAR) {
		fputs("<div>", stdout);
		for (int i = 0; i < BAR_PARTS; i++)
			if (cell->parts[i] > 0)
				printf("<i class=\"part%d\" style=\"width:%.1f%%\"></i>", i,
				       100 * cell->parts[i]);
		fputs("</div>", stdout);
	} else if (*cell->text) {
		html_element("span", tone_classes[cell->tone], "%s", cell->text);
	}
	fputs("</td>", stdout);
}

static void print_grid(const struct grid *grid, size_t count)
{
	size_t at = 0;

	fputs("<div class=\"scroll\"><table><thead><tr>", stdout);
	for (const struct column *column = grid->columns; column->title; column++)
		if (column->style != COLUMN_REMARK)
			html_element("th", column_classes[column->style], "%s", column->title);
	puts("</tr></thead>");
	hash_map_for_each(struct cell, cell, &grid->cells) {
		fputs(at ? "" : "<tbody><tr>", stdout);
		print_cell(&grid->columns[at], cell, count);
		at = at + 1 < count ? at + 1 : 0;
		fputs(at ? "" : "</tr></tbody>\n", stdout);
	}
	puts("</table></div>");
}

static void end(void)
{
	puts("<footer>slowpath " SLOWPATH_VERSION "</footer>\n</main>\n</body>\n</html>");
}

const struct page html_page = { FORMAT_HTML, begin, heading, paragraph, print_grid, end };
