// SPDX-License-Identifier: GPL-2.0-only
#include "views/page/page.h"

#include <stdlib.h>

struct cell *add_cell(struct grid *grid, const char *format, ...)
{
	struct cell *cell = hash_map_append(&grid->cells, sizeof(*cell));
	va_list args;

	va_start(args, format);
	cell->text = xvasprintf(format, args);
	va_end(args);
	return cell;
}

const struct page *page_for(enum format format)
{
	return format == FORMAT_HTML	   ? &html_page
	       : format == FORMAT_MARKDOWN ? &markdown_page
					   : &text_page;
}

void page_say(const struct page *page, enum tone tone, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	page->paragraph(tone, text);
	free(text);
}

static void free_cell(void *cell)
{
	free(((struct cell *)cell)->text);
}

void grid_clear(struct grid *grid)
{
	hash_map_clear(&grid->cells, free_cell);
}

void page_grid(const struct page *page, struct grid *grid)
{
	size_t count = 0;

	while (grid->columns[count].title)
		count++;
	if (hash_map_size(&grid->cells))
		page->grid(grid, count);
	grid_clear(grid);
}
