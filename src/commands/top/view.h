/* SPDX-License-Identifier: GPL-2.0-only */
/* The board, laid out for the terminal's present size. */
#ifndef COMMANDS_TOP_VIEW_H
#define COMMANDS_TOP_VIEW_H

#include "commands/top/model.h"

void draw_board(const struct board *board, enum board_order order, bool paused);

#endif
