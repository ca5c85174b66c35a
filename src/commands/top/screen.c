// SPDX-License-Identifier: GPL-2.0-only
#include "commands/top/screen.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "commands/top/view.h"
#include "host/clock.h"

#define CONTROL(letter) ((letter) - '@')

static void draw(struct top_screen *screen)
{
	model_sort(&screen->model, screen->order);
	draw_model(&screen->model, screen->order, screen->paused);
	screen->drawn = true;
}

static void close_terminal(struct top_screen *screen)
{
	if (!screen->terminal)
		return;
	endwin();
	delscreen(screen->terminal);
	screen->terminal = NULL;
}

/* Only once the probes have attached, so that a refusal is an ordinary message. */
static int open_terminal(struct top_screen *screen)
{
	const char *name = getenv("TERM");

	setlocale(LC_CTYPE, "");
	/* The terminal knows its size better than an inherited LINES or COLUMNS does. */
	use_tioctl(true);
	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal || !tigetstr("cup")) {
		close_terminal(screen);
		return fail(
			ENOTTY,
			"top cannot draw on the terminal \"%s\"; set TERM, as to xterm, or use slowpath trace",
			name ? name : "");
	}
	cbreak();
	noecho();
	nodelay(stdscr, true);
	/* Or the letters in a function key's sequence would pass for commands. */
	keypad(stdscr, true);
	set_escdelay(50);
	curs_set(0);
	return 0;
}

static int take(struct sink *sink, const struct record *record)
{
	struct top_screen *screen = container_of(sink, struct top_screen, sink);

	model_take(&screen->model, record);
	return record->type == &header_type ? open_terminal(screen) : 0;
}

/* The first burst is the state found at start, which need not wait for an interval. */
static int flush(struct sink *sink)
{
	struct top_screen *screen = container_of(sink, struct top_screen, sink);

	if (screen->terminal && !screen->drawn) {
		model_publish(&screen->model, screen->model.published_ns, screen->model.wall_ns);
		draw(screen);
	}
	return 0;
}

static void interval_ended(struct session_ops *ops)
{
	struct top_screen *screen = container_of(ops, struct top_screen, ops);

	if (screen->paused)
		return;
	model_publish(&screen->model, host_clock_ns(CLOCK_BOOTTIME), clock_ns(CLOCK_REALTIME));
	draw(screen);
}

static bool terminal_is_gone(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

static bool input(struct session_ops *ops)
{
	static const char order_keys[PANE_ORDERS] = { 'c', 'r', 't', 'i', 'n' };
	struct top_screen *screen = container_of(ops, struct top_screen, ops);

	for (int key; (key = getch()) != ERR;) {
		if (key == 'q')
			return false;
		if (key == ' ' || key == 'p')
			screen->paused = !screen->paused;
		if (key == 's')
			screen->order = (screen->order + 1) % PANE_ORDERS;
		if (key == CONTROL('L'))
			clearok(curscr, true);
		for (enum pane_order order = 0; order < PANE_ORDERS; order++)
			if (key == order_keys[order])
				screen->order = order;
	}
	draw(screen);
	return !terminal_is_gone();
}

static void resized(struct session_ops *ops)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
	draw(container_of(ops, struct top_screen, ops));
}

int screen_init(struct top_screen *screen, enum pane_order order)
{
	*screen = (struct top_screen){
		.sink = { take, flush },
		.ops = { input, resized, interval_ended },
		.order = order,
	};
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(ENOTTY,
			    "top needs a terminal; for a pipe or a file, use slowpath trace");
	return 0;
}

void screen_close(struct top_screen *screen)
{
	close_terminal(screen);
	model_release(&screen->model);
}
