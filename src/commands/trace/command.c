// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "cli/run.h"
#include "commands/commands.h"
#include "commands/trace/events.h"
#include "commands/trace/folded.h"
#include "commands/trace/record_list.h"

static const struct option_spec folded_specs[] = {
	{ "folded", 0, NULL, "print only the stacks, for a flame graph; implies --stacks",
	  parse_flag, offsetof(struct run_options, folded) },
	{ 0 },
};

static const struct option_spec own_specs[] = {
	{ "list-records", 0, NULL, "describe every record type and field", parse_flag, 0 },
	{ 0 },
};

static int trace(const struct run_options *options)
{
	struct folded_output folded;
	struct event_output text;
	struct outputs outputs;
	int error;

	event_output_init(&text);
	folded_output_init(&folded);
	error = run_into(
		options,
		open_outputs(&outputs, options, options->folded ? &folded.sink : &text.sink),
		&outputs);
	folded_output_release(&folded);
	event_output_release(&text);
	/* A reader such as head has all it wanted. */
	return error == -EPIPE ? 0 : error;
}

int command_trace(int argc, char **argv)
{
	struct run_options options = { 0 };
	bool list_records = false;
	struct command_line line = {
		.name = "trace",
		.usage = "[OPTIONS] [-- COMMAND...]",
		.about =
			"Show events and periodic counts, then a summary. Runs until Ctrl-C, --duration, or the end of\n"
			"COMMAND and all that it starts.",
		.groups =
			(const struct option_group[]){
				{ scope_option_specs, &options },
				{ attach_option_specs, &options },
				{ output_option_specs, &options },
				{ folded_specs, &options },
				{ own_specs, &list_records },
				{ 0 },
			},
		.more_help = print_probe_help,
		.takes_command = true,
		.examples =
			(const struct example[]){
				{ "--probe vdso --stacks --comm postgres",
				  "find the functions that make its clock system calls" },
				{ "--duration 1h -o run.jsonl.zst",
				  "record an hour, to judge or compare later" },
				{ 0 },
			},
	};
	int result = parse_run_options(&line, &options, argc, argv);

	if (!result && list_records)
		print_record_reference();
	else if (!result)
		result = trace(&options);
	free_run_options(&options);
	return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
}
