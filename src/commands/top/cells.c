// SPDX-License-Identifier: GPL-2.0-only
#include "commands/top/cells.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <stdlib.h>
#include <wchar.h>

#include "util/text.h"

#define MAX_CHARACTERS 1024

/* Returns the columns taken. What the locale cannot show, or would stack up, becomes '?'. */
static int to_wide(const char *text, int room, wchar_t *wide)
{
	int columns = 0, count = 0;

	while (*text && count < MAX_CHARACTERS - 1) {
		uint32_t code_point = 0;
		int length = utf8_decode(text, &code_point);
		int width = length ? wcwidth((wchar_t)code_point) : 0;

		if (columns + (width > 0 ? width : 1) > room) {
			/* A figure that is cut must not pass for a smaller one. */
			if (count) {
				columns -= wcwidth(wide[count - 1]) - 1;
				wide[count - 1] = L'~';
			}
			break;
		}
		wide[count++] = width > 0 ? (wchar_t)code_point : L'?';
		columns += width > 0 ? width : 1;
		text += length ? length : 1;
	}
	wide[count] = L'\0';
	return columns;
}

void put_cell(int width, const char *text)
{
	int line = getcury(stdscr), start = getcurx(stdscr), room = abs(width), columns;
	wchar_t wide[MAX_CHARACTERS];
	char *inert = inert_text(text);

	/* The last column stays empty, as writing there would move the cursor down. */
	if (room > COLS - 1 - start)
		room = COLS - 1 - start;
	columns = to_wide(inert, room, wide);
	printw("%*s", room, "");
	mvaddwstr(line, start + (width > 0 ? room - columns : 0), wide);
	move(line, start + room);
	free(inert);
}

void put_line(int line, unsigned int attributes, const char *format, ...)
{
	va_list args;
	char *text;

	if (move(line, 0) == ERR)
		return;
	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	attrset(attributes);
	put_cell(-COLS, text);
	attrset(A_NORMAL);
	free(text);
}
