// SPDX-License-Identifier: GPL-2.0-only
#include "cli/document.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/run.h"
#include "policy/load.h"
#include "util/text.h"
#include "views/page/destination.h"

#define AT(member) offsetof(struct document, member)
#define MAX_PERCENT 1000000

static const struct {
	const char *name, *endings;
} formats[FORMATS] = {
	[FORMAT_TEXT] = { "text", "txt" },
	[FORMAT_MARKDOWN] = { "markdown", "md markdown" },
	[FORMAT_HTML] = { "html", "html htm" },
	[FORMAT_JSON] = { "json", "json" },
	[FORMAT_PERFETTO] = { "perfetto", "pftrace perfetto-trace perfetto pb" },
};

/* A share is at most 100%, but a rate may be allowed to grow by more. */
static int parse_growth(const char *text, double *fraction)
{
	char *number = must_have(strndup(text, strcspn(text, "%")));
	int64_t value;
	int error = parse_share(text, &value);

	*fraction = error ? 0 : (double)value / SHARE_WHOLE;
	if (error == -ERANGE && !strcmp(text + strlen(number), "%")) {
		error = parse_count(number, MAX_PERCENT, &value);
		*fraction = error ? 0 : (double)value / 100;
	}
	free(number);
	return error;
}

static int parse_threshold(const struct option_spec *spec, const char *text, void *value)
{
	const char *equals = strchr(text, '=');
	struct text512 name = format_text("%.*s", equals ? (int)(equals - text) : 0, text);
	struct thresholds *thresholds = value;
	struct hash_map measures = { 0 };
	bool matched = false;
	double fraction;

	if (parse_growth(equals ? equals + 1 : text, &fraction))
		return fail(
			EINVAL,
			"--threshold %s is not a percentage; write it like 10%% or fallbacks=200%%",
			text);
	list_measures(&measures);
	hash_map_for_each(const struct measure *, measure, &measures) {
		if (equals && strcmp(name.text, (*measure)->name) != 0)
			continue;
		set_threshold(thresholds, *measure, fraction);
		matched = true;
	}
	hash_map_clear(&measures, NULL);
	return matched ? 0
		       : fail(EINVAL, "there is no measure \"%s\"; slowpath diff --help lists them",
			      name.text);
}

static int parse_min_rate(const struct option_spec *spec, const char *text, void *value)
{
	int64_t rate;

	if (parse_count(text, NSEC_PER_SEC, &rate))
		return fail(EINVAL,
			    "--min-rate %s is not a number of calls a second; write it like 1000",
			    text);
	*(double *)value = (double)rate;
	return 0;
}

const struct option_spec document_option_specs[] = {
	{ "json", 0, NULL, "the same as --format json", parse_flag, AT(json) },
	{ "output", 'o', "FILE", "write to this file, in the format given by its extension",
	  parse_text, AT(output) },
	{ "policy", 0, "FILE", "judge by this policy, and not by the recording's own verdicts",
	  parse_text, AT(policy_path) },
	{ "threshold", 0, "PERCENT",
	  "the change that counts as a regression; MEASURE=PERCENT sets one measure",
	  parse_threshold, AT(thresholds), .repeatable = true },
	{ "min-rate", 0, "N", "ignore a rise of up to N clock system calls a second (default: 100)",
	  parse_min_rate, AT(thresholds.min_rate) },
	{ 0 },
};

void print_measure_help(void)
{
	struct hash_map measures = { 0 };

	puts("\nMeasures (and their thresholds by default):");
	list_measures(&measures);
	hash_map_for_each(const struct measure *, measure, &measures)
		printf("  %-10s %s (%.0f%%)\n", (*measure)->name, (*measure)->help,
		       100 * (*measure)->threshold);
	hash_map_clear(&measures, NULL);
}

static int choose_format(const struct command_line *line, struct document *document)
{
	const char *dot = document->output ? strrchr(document->output, '.') : NULL;
	const char *name = document->json ? "json" : document->format_name;
	char *ending = xstrdup(dot ? dot + 1 : "");

	for (char *at = ending; *at; at++)
		*at |= *at >= 'A' && *at <= 'Z' ? 0x20 : 0;
	for (int i = 0; !name && i < FORMATS; i++)
		if (list_has(formats[i].endings, " ", ending))
			name = formats[i].name;
	free(ending);
	if (document->json && document->format_name && !same_text(document->format_name, "json"))
		return fail(EINVAL, "--json and --format %s disagree; keep one",
			    document->format_name);
	if (same_text(dot, ".zst") || (!name && same_text(dot, ".jsonl")))
		return fail(
			EINVAL,
			"-o %s is named like a recording, and %s writes none; give another extension",
			document->output, line->name);
	name = same_text(name, "md") ? "markdown" : name ?: "text";
	if (!list_has(document->formats, " ", name))
		return fail(EINVAL, "%s has no format \"%s\"; choose from: %s", line->name, name,
			    document->formats);
	while (strcmp(formats[document->format].name, name) != 0)
		document->format++;
	return 0;
}

int parse_document_options(struct command_line *line, struct document *document, int argc,
			   char **argv)
{
	int result;

	document->thresholds.min_rate = DEFAULT_MIN_RATE;
	result = parse_command_line(line, argc, argv);
	if (same_text(document->output, "-"))
		document->output = NULL;
	return result ? result : choose_format(line, document);
}

void free_document_options(struct document *document)
{
	thresholds_release(&document->thresholds);
}

static int check_inputs(const struct command_line *line, const struct document *document)
{
	int piped = same_text(document->policy_path, "-");

	for (size_t i = 0; i < line->operand_count; i++) {
		piped += !strcmp(line->operands[i], "-");
		if (document->output && same_file(line->operands[i], document->output))
			return fail(EINVAL,
				    "-o would overwrite the recording %s; name another file",
				    document->output);
	}
	if (document->output && document->policy_path &&
	    same_file(document->policy_path, document->output))
		return fail(EINVAL, "-o would overwrite the policy; name another file");
	return piped > 1 ? fail(EINVAL, "standard input can be read only once; give - once") : 0;
}

int open_document(const struct command_line *line, struct document *document)
{
	int error = check_inputs(line, document);

	if (error)
		return error;
	if (document->policy_path && !(document->policy = policy_load(document->policy_path)))
		return -EINVAL;
	if (document->format == FORMAT_PERFETTO && !document->output && isatty(STDOUT_FILENO))
		return fail(EINVAL, "a Perfetto trace is binary; write it with -o FILE.pftrace");
	return open_destination(document->output);
}

int close_document(struct document *document, int error)
{
	policy_free(document->policy);
	return close_destination(error);
}
