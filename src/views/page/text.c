// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "views/page/page.h"
#include "views/stdout.h"
#include "views/text.h"

static const char *const colours[] = {
	[TONE_PLAIN] = "0", [TONE_BAD] = "1;31", [TONE_UNSURE] = "1;33",
	[TONE_GOOD] = "32", [TONE_QUIET] = "2",
};

static void print_toned(enum tone tone, const char *text)
{
	if (tone)
		set_colour(colours[tone]);
	print_inert(stdout, text);
	if (tone)
		set_colour("0");
}

static void begin(const char *title)
{
	print_line("%s", title);
}

static void heading(const char *text)
{
	putchar('\n');
	set_colour("1");
	print_inert(stdout, text);
	set_colour("0");
	putchar('\n');
}

static void paragraph(enum tone tone, const char *text)
{
	print_toned(tone, text);
	putchar('\n');
}

static int width_of(const char *text)
{
	char *inert = inert_text(text);
	int width = 0;

	for (const char *at = inert; *at; at++)
		width += (*at & 0xc0) != 0x80;
	free(inert);
	return width;
}

/* A line to a sentence, as in a verdict. */
static void print_remark(const char *remark)
{
	char *copy = xstrdup(remark), *text = copy;

	for (char *stop; *text; text = stop ? stop + 2 : strchr(text, '\0')) {
		if ((stop = strstr(text, ". ")))
			stop[1] = '\0';
		fputs("\n      ", stdout);
		print_inert(stdout, text);
	}
	free(copy);
}

/* Padding is owed until something follows it, so that no line ends in spaces. */
static void print_cell(const struct column *column, int width, const struct cell *cell, int *owed)
{
	int padding = width - width_of(cell->text);

	if (column->style == COLUMN_BAR)
		return;
	if (column->style == COLUMN_REMARK) {
		print_remark(cell->text);
		return;
	}
	*owed += 2 + (column->style == COLUMN_NUMBER ? padding : 0);
	if (*cell->text) {
		printf("%*s", *owed, "");
		print_toned(cell->tone, cell->text);
		*owed = 0;
	}
	*owed += column->style == COLUMN_NUMBER ? 0 : padding;
}

static void print_grid(const struct grid *grid, size_t count)
{
	int widths[MAX_COLUMNS] = { 0 }, owed = 0;
	size_t at = 0;

	for (size_t i = 0; i < count; i++)
		widths[i] = width_of(grid->columns[i].title);
	hash_map_for_each(struct cell, cell, &grid->cells) {
		int width = width_of(cell->text);

		widths[at] = width > widths[at] ? width : widths[at];
		at = at + 1 < count ? at + 1 : 0;
	}
	for (size_t i = 0; i < count; i++)
		if (grid->columns[i].style != COLUMN_REMARK)
			print_cell(&grid->columns[i], widths[i],
				   &(struct cell){ (char *)grid->columns[i].title, TONE_QUIET },
				   &owed);
	hash_map_for_each(struct cell, cell, &grid->cells) {
		if (!at) {
			putchar('\n');
			owed = 0;
		}
		print_cell(&grid->columns[at], widths[at], cell, &owed);
		at = at + 1 < count ? at + 1 : 0;
	}
	putchar('\n');
}

static void end(void)
{
}

const struct page text_page = { FORMAT_TEXT, begin, heading, paragraph, print_grid, end };
