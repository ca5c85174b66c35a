// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/report.h"

#include <errno.h>
#include <stdint.h>

#include "cli/document.h"
#include "commands/commands.h"
#include "commands/report/perfetto.h"
#include "commands/report/trend.h"
#include "views/digest/json.h"

#define REPORT_FORMATS "text html json perfetto"

static const struct option_spec own_specs[] = {
	FORMAT_OPTION(REPORT_FORMATS, "text (default), html, json or perfetto"),
	{ 0 },
};

static void more_help(void)
{
	print_measure_help();
	puts("\nExit status: 0 the report was written, whatever it says; 2 it was not.");
}

static int report_one(const char *path, const struct document *document)
{
	struct digest *digest;

	if (document->format == FORMAT_PERFETTO)
		return write_perfetto(path, document->policy);
	digest = digest_read(path, &(struct digest_options){ document->policy,
							     document->format != FORMAT_JSON });
	if (!digest)
		return -EIO;
	if (document->format == FORMAT_JSON)
		print_json_line("report", digest, describe_digest(digest));
	else
		print_report(page_for(document->format), digest);
	digest_free(digest);
	return 0;
}

static int report(const struct command_line *line, struct document *document)
{
	size_t count = line->operand_count;
	int error;

	if (!count)
		return fail(EINVAL,
			    "report needs a recording; make one with: slowpath trace -o FILE");
	if (count > MAX_TREND_RECORDINGS)
		return fail(E2BIG, "a trend takes at most %s recordings, and %s were given",
			    show_count(MAX_TREND_RECORDINGS).text, show_count((int64_t)count).text);
	if (count > 1 && document->format == FORMAT_PERFETTO)
		return fail(EINVAL, "a Perfetto trace holds one recording; convert each by itself");
	error = open_document(line, document);
	if (!error)
		error = count == 1 ? report_one(line->operands[0], document)
				   : print_trend(document->format, line->operands, count,
						 document->policy, &document->thresholds);
	return close_document(document, error);
}

int command_report(int argc, char **argv)
{
	struct document document = { REPORT_FORMATS };
	struct command_line line = {
		.name = "report",
		.usage = "[OPTIONS] FILE...",
		.about =
			"Show a recording (- is standard input): its verdicts, a timeline, its queues and its top\n"
			"callers. Given several, compare each with the one before, and draw the trend.",
		.groups = (const struct option_group[]){ { own_specs, &document },
							 { document_option_specs, &document },
							 { 0 } },
		.more_help = more_help,
		.max_operands = SIZE_MAX,
		.examples =
			(const struct example[]){
				{ "run.jsonl -o run.html", "make a page that works offline" },
				{ "run.jsonl -o run.pftrace", "make a trace for Perfetto" },
				{ "nightly/*.zst -o trend.html", "draw the trend of many runs" },
				{ 0 },
			},
	};
	int result = parse_document_options(&line, &document, argc, argv);

	if (!result)
		result = report(&line, &document);
	free_document_options(&document);
	/* A reader that has gone, as with `| head`, had what it wanted. */
	return result < 0 && result != -EPIPE ? EXIT_CANNOT_RUN : EXIT_FINE;
}
