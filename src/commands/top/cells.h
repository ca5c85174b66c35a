/* SPDX-License-Identifier: GPL-2.0-only */
/* Text on a curses screen: inert, and cut to fit by the columns that it takes, not its bytes. */
#ifndef COMMANDS_TOP_CELLS_H
#define COMMANDS_TOP_CELLS_H

#include "util/base.h"

/* At the cursor, padded to a width as by "%*s": a negative one aligns left. Never wraps. */
void put_cell(int width, const char *text);
/* A whole line of the screen, with curses attributes. */
PRINTF(3, 4) void put_line(int line, unsigned int attributes, const char *format, ...);

#endif
