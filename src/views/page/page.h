/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A document on standard output, written once for text, Markdown and HTML. All text is made inert.
 */
#ifndef VIEWS_PAGE_PAGE_H
#define VIEWS_PAGE_PAGE_H

#include "util/base.h"
#include "util/hash_map.h"
#include "util/units.h"

enum format {
	FORMAT_TEXT,
	FORMAT_MARKDOWN,
	FORMAT_HTML,
	FORMAT_JSON,
	FORMAT_PERFETTO,
	FORMATS
};

enum tone {
	TONE_PLAIN,
	TONE_BAD,
	TONE_UNSURE,
	TONE_GOOD,
	TONE_QUIET,
};

enum column_style {
	COLUMN_WORDS,
	COLUMN_NAME, /* other people's text */
	COLUMN_NUMBER,
	COLUMN_LABEL,  /* a word that carries a tone */
	COLUMN_BAR,    /* only in HTML */
	COLUMN_REMARK, /* the last column: sentences, which get a line of their own */
};

struct column {
	const char *title; /* slowpath's own words */
	enum column_style style;
};

#define MAX_COLUMNS 10
#define BAR_PARTS 3

struct cell {
	char *text;
	enum tone tone;
	double parts[BAR_PARTS]; /* of a bar, as fractions of its width */
};

/* Start with columns set; they end with one that has no title. Cells are added row by row. */
struct grid {
	const struct column *columns;
	struct hash_map cells;
};

PRINTF(2, 3)
__attribute__((returns_nonnull)) struct cell *add_cell(struct grid *grid, const char *format, ...);

struct page {
	enum format format;
	void (*begin)(const char *title);
	void (*heading)(const char *text);
	void (*paragraph)(enum tone tone, const char *text);
	void (*grid)(const struct grid *grid, size_t column_count);
	void (*end)(void);
};

extern const struct page text_page, markdown_page, html_page;

const struct page *page_for(enum format format);
PRINTF(3, 4) void page_say(const struct page *page, enum tone tone, const char *format, ...);
/* Print the grid, if it has rows, and empty it. */
void page_grid(const struct page *page, struct grid *grid);
void grid_clear(struct grid *grid);

#endif
