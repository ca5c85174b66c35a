/* SPDX-License-Identifier: GPL-2.0-only */
/* top's end of a run: it owns the terminal from the header until screen_close(). */
#ifndef COMMANDS_TOP_SCREEN_H
#define COMMANDS_TOP_SCREEN_H

#include "commands/top/model.h"
#include "probes/session_ops.h"

struct top_screen {
	struct sink sink;
	struct session_ops ops;
	struct top_model model;
	enum pane_order order;
	struct screen *terminal; /* curses' SCREEN */
	bool paused, drawn;
};

/* Fails, with a message, unless stdin and stdout are a terminal. */
int screen_init(struct top_screen *screen, enum pane_order order);
void screen_close(struct top_screen *screen);

#endif
