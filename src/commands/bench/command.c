// SPDX-License-Identifier: GPL-2.0-only
#include "commands/bench/bench.h"

#include "cli/run.h"
#include "commands/commands.h"
#include "views/costs.h"

static int bench(const struct run_options *options)
{
	struct cost_output text;
	struct outputs outputs;
	int error, close_error;

	cost_output_init(&text);
	error = run_bench(open_outputs(&outputs, options, &text.sink));
	close_error = writer_close(&outputs.writer);
	cost_output_release(&text);
	return error ? error : close_error;
}

int command_bench(int argc, char **argv)
{
	struct run_options options = { 0 };
	struct command_line line = {
		.name = "bench",
		.usage = "[OPTIONS]",
		.about =
			"Measure what each clock costs here. Needs no privileges, and takes a few seconds.",
		.groups = (const struct option_group[]){ { output_option_specs, &options }, { 0 } },
		.examples =
			(const struct example[]){
				{ "-o before.jsonl", "keep the costs, to compare after a change" },
				{ 0 },
			},
	};
	int result = parse_run_options(&line, &options, argc, argv);

	if (!result)
		result = bench(&options);
	return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
}
