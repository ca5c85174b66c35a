// SPDX-License-Identifier: GPL-2.0-only
#include "cli/verdicts.h"

#include <errno.h>

#include "rules/engine.h"
#include "util/text.h"
#include "views/ci.h"
#include "views/verdicts.h"

static int parse_format(const struct option_spec *spec, const char *text, void *format)
{
	if (!list_has(spec->choices, " ", text))
		return fail(EINVAL, "there is no format \"%s\"; choose from: %s", text,
			    spec->choices);
	return parse_text(spec, text, format);
}

const struct option_spec verdict_option_specs[] = {
	{ "format", 0, "NAME", "print verdicts as text (default), json, junit or tap", parse_format,
	  offsetof(struct run_options, format), .choices = "text json junit tap" },
	{ 0 },
};

void print_rule_help(const struct rule *const *chosen)
{
	puts("\nRules:");
	for (; *chosen; chosen++)
		printf("  %-24s %s\n", (*chosen)->name, (*chosen)->help);
	puts("\nExit status: 0 fine, 1 a rule failed, 2 could not run, 3 nothing failed but something is unknown.");
}

enum exit_status run_and_check_through(const struct run_options *options,
				       const struct rule *const *chosen, struct stage *stage)
{
	struct ci_output ci = { 0 };
	struct verdict_output text;
	enum exit_status status;
	struct outputs outputs;
	struct engine engine;
	int error;

	verdict_output_init(&text);
	if (same_text(options->format, "junit"))
		junit_output_init(&ci);
	else if (same_text(options->format, "tap"))
		tap_output_init(&ci);
	engine_init(&engine, chosen, options->policy, options->probes,
		    open_outputs(&outputs, options, ci.print ? &ci.sink : &text.sink));
	if (stage)
		stage->next = &engine.sink;
	error = run_into(options, stage ? &stage->sink : &engine.sink, &outputs);
	if (ci.print && ci_output_finish(&ci, error ? last_error() : NULL))
		error = -EIO;
	status = error ? EXIT_CANNOT_RUN : engine_exit_status(&engine);
	engine_release(&engine);
	verdict_output_release(&text);
	ci_output_release(&ci);
	return status;
}

enum exit_status run_and_check(const struct run_options *options, const struct rule *const *chosen)
{
	return run_and_check_through(options, chosen, NULL);
}
