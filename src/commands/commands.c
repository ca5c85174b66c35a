// SPDX-License-Identifier: GPL-2.0-only
#include "commands/commands.h"

#include "util/base.h"

const struct subcommand subcommands[] = {
	{ "doctor", "show this host's state now, and what is wrong with it", command_doctor },
	{ "trace", "show events and periodic counts, then a summary", command_trace },
	{ "top", "show events and counts on a live screen", command_top },
	{ "check", "give verdicts on this host, or on a recording", command_check },
	{ "verify", "test whether the kernel keeps its promises about clocks and IRQs",
	  command_verify },
	{ "bench", "measure what each clock costs here", command_bench },
	{ "tune", "show, apply or undo NAPI and epoll settings", command_tune },
	{ "guard", "let only chosen programs change the clock or the clocksource", command_guard },
	{ "serve", "export metrics and verdicts to Prometheus", command_serve },
	{ "report", "show a recording as text, a web page or a Perfetto trace", command_report },
	{ "diff", "find regressions between two recordings", command_diff },
	{ 0 },
};

const struct subcommand *find_subcommand(const char *name)
{
	for (const struct subcommand *command = subcommands; command->name; command++)
		if (same_text(name, command->name))
			return command;
	return NULL;
}

int run_for_help(const struct subcommand *command)
{
	char *argv[] = { (char *)command->name, "--help", NULL };

	return command->run(2, argv);
}
