// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "cli/document.h"
#include "commands/commands.h"
#include "views/diff/output.h"

#define DIFF_FORMATS "text json markdown html"

static const struct option_spec own_specs[] = {
	FORMAT_OPTION(DIFF_FORMATS, "text (default), json, markdown or html"),
	{ 0 },
};

static void more_help(void)
{
	print_measure_help();
	puts("\nExit status: 0 no regression, 1 a regression, 2 could not run, 3 one cannot be ruled out.");
}

static int compare_files(char *const *paths, const struct document *document, enum outcome *outcome)
{
	struct digest_options options = { document->policy };
	struct digest *old = digest_read(paths[0], &options);
	struct digest *new = old ? digest_read(paths[1], &options) : NULL;
	struct comparison comparison = { old, new, &document->thresholds };
	int error = new ? compare(&comparison) : -EIO;

	if (!error)
		print_comparison(document->format, &comparison);
	*outcome = overall_outcome(&comparison);
	comparison_release(&comparison);
	digest_free(old);
	digest_free(new);
	return error;
}

static enum exit_status diff(const struct command_line *line, struct document *document)
{
	enum outcome outcome = OUTCOME_UNKNOWN;
	int error =
		line->operand_count == 2
			? open_document(line, document)
			: fail(EINVAL, "diff needs two recordings; write slowpath diff OLD NEW");

	if (!error)
		error = compare_files(line->operands, document, &outcome);
	error = close_document(document, error);
	/* The result stands though its reader has gone, as with `| head`. */
	if (error && error != -EPIPE)
		return EXIT_CANNOT_RUN;
	return outcome == OUTCOME_REGRESSION ? EXIT_RULE_FAILED
	       : outcome == OUTCOME_UNKNOWN  ? EXIT_UNKNOWN
					     : EXIT_FINE;
}

int command_diff(int argc, char **argv)
{
	struct document document = { DIFF_FORMATS };
	struct command_line line = {
		.name = "diff",
		.usage = "[OPTIONS] OLD NEW",
		.about =
			"Find regressions between two recordings of trace, check, verify, bench or doctor. Rates are\n"
			"compared by the names of processes and interfaces. A change must exceed noise and a threshold.",
		.groups = (const struct option_group[]){ { own_specs, &document },
							 { document_option_specs, &document },
							 { 0 } },
		.more_help = more_help,
		.max_operands = 2,
		.examples =
			(const struct example[]){
				{ "before.jsonl after.jsonl", "say what got worse" },
				{ "--threshold cost=5% a.jsonl b.jsonl -o diff.md",
				  "flag a clock read that is over 5% slower, and write Markdown" },
				{ 0 },
			},
	};
	int result = parse_document_options(&line, &document, argc, argv);
	enum exit_status status = result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;

	if (!result)
		status = diff(&line, &document);
	free_document_options(&document);
	return status;
}
