/* SPDX-License-Identifier: GPL-2.0-only */
/* The model, laid out for the terminal's present size. */
#ifndef COMMANDS_TOP_VIEW_H
#define COMMANDS_TOP_VIEW_H

#include "commands/top/model.h"

void draw_model(const struct top_model *model, enum pane_order order, bool paused);

#endif
