// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "cli/run.h"
#include "commands/commands.h"
#include "commands/top/screen.h"
#include "record/filter.h"

static int parse_order(const struct option_spec *spec, const char *text, void *value)
{
	static const char *const names[PANE_ORDERS] = { "cpu", "rate", "total", "pid", "name" };

	for (enum pane_order order = 0; order < PANE_ORDERS; order++) {
		if (!strcmp(text, names[order])) {
			*(enum pane_order *)value = order;
			return 0;
		}
	}
	return fail(EINVAL, "--sort %s is not an order; give cpu, rate, total, pid or name", text);
}

static const struct option_spec order_specs[] = {
	{ "sort", 0, "ORDER", "cpu (default), rate, total, pid or name", parse_order, 0,
	  .choices = "cpu rate total pid name" },
	{ 0 },
};

static void more_help(void)
{
	print_probe_help();
	puts("\nKeys: q quits, space pauses, s changes the sort order, and c, r, t, i or n picks an order.");
}

static int top(const struct run_options *options, enum pane_order order)
{
	struct scope_filter filter;
	struct top_screen screen;
	int error = screen_init(&screen, order);

	scope_filter_init(&filter, &options->session.scope, true, &screen.sink);
	if (!error)
		error = run_session_with_ops(&options->session, &filter.sink, &screen.ops);
	scope_filter_release(&filter);
	screen_close(&screen);
	/* The message went when the screen did. */
	if (error && screen.drawn)
		log_error("%s", last_error());
	return error;
}

int command_top(int argc, char **argv)
{
	struct run_options options = { 0 };
	enum pane_order order = BY_COST;
	struct command_line line = {
		.name = "top",
		.usage = "[OPTIONS]",
		.about =
			"Show a live screen: the clocksource, the processes that make clock system calls, each queue's\n"
			"deliveries and suspensions, and recent events.",
		.groups =
			(const struct option_group[]){
				{ order_specs, &order },
				{ scope_option_specs, &options },
				{ attach_option_specs, &options },
				{ 0 },
			},
		.more_help = more_help,
		.examples =
			(const struct example[]){
				{ "--probe napi --interface eth0", "watch one device's queues" },
				{ 0 },
			},
	};
	int result = parse_run_options(&line, &options, argc, argv);

	if (!result)
		result = top(&options, order);
	free_run_options(&options);
	return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
}
