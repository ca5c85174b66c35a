// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "views/page/page.h"

/* Forges make links of addresses and of www. names, and notify whoever follows an @. */
static void print_prose(const char *text)
{
	char *inert = inert_text(text);

	for (const char *at = inert; *at; at++) {
		if (strchr("\\`*_[]<>|&~#$", *at) || !strncmp(at, "://", 3) ||
		    (*at == '.' && at > inert && (at[-1] | 0x20) == 'w'))
			putchar('\\');
		putchar(*at);
		if (*at == '@')
			fputs("&#8203;", stdout);
	}
	free(inert);
}

/* Inside a code span nothing can be escaped, so what would end the span or the cell is respelt. */
static void print_code(const char *text)
{
	char *inert = inert_text(text);

	putchar('`');
	for (const char *at = inert; *at; at++)
		if (*at == '`' || *at == '|')
			printf("\\x%02x", *at);
		else
			putchar(*at);
	putchar('`');
	free(inert);
}

static void print_toned(enum tone tone, const char *text)
{
	const char *mark = *text && (tone == TONE_BAD || tone == TONE_UNSURE) ? "**" : "";

	fputs(mark, stdout);
	print_prose(text);
	fputs(mark, stdout);
}

static void begin(const char *title)
{
	fputs("## ", stdout);
	print_prose(title);
	putchar('\n');
}

static void heading(const char *text)
{
	fputs("\n#", stdout);
	begin(text);
}

static void paragraph(enum tone tone, const char *text)
{
	putchar('\n');
	print_toned(tone, text);
	putchar('\n');
}

static void print_grid(const struct grid *grid, size_t count)
{
	size_t at = 0;

	fputs("\n|", stdout);
	for (size_t i = 0; i < count; i++) {
		putchar(' ');
		print_prose(grid->columns[i].title);
		fputs(" |", stdout);
	}
	fputs("\n|", stdout);
	for (size_t i = 0; i < count; i++)
		fputs(grid->columns[i].style == COLUMN_NUMBER ? "--:|" : "---|", stdout);
	hash_map_for_each(struct cell, cell, &grid->cells) {
		fputs(at ? " " : "\n| ", stdout);
		if (grid->columns[at].style == COLUMN_NAME && *cell->text)
			print_code(cell->text);
		else
			print_toned(cell->tone, cell->text);
		fputs(" |", stdout);
		at = at + 1 < count ? at + 1 : 0;
	}
	putchar('\n');
}

static void end(void)
{
}

const struct page markdown_page = { FORMAT_MARKDOWN, begin, heading, paragraph, print_grid, end };
