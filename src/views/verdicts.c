// SPDX-License-Identifier: GPL-2.0-only
#include "views/verdicts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/types/process.h"
#include "util/text.h"
#include "util/units.h"
#include "views/stdout.h"
#include "views/text.h"

#define LINE_WIDTH 97
#define LABEL_WIDTH 10

static const struct {
	const char *label, *colour;
} styles[RESULTS] = {
	[RESULT_FAIL] = { "FAIL", "1;31" },
	[RESULT_UNKNOWN] = { "UNKNOWN", "1;33" },
	[RESULT_PASS] = { "PASS", "32" },
	[RESULT_SKIP] = { "SKIP", "2" },
};

/* A line to a sentence: short enough to read, and never broken inside a command. */
static void print_sentences(const char *label, const char *text)
{
	for (bool first = true; text && *text; first = false) {
		const char *stop = strstr(text, ". ");
		int length = stop ? (int)(stop - text) + 1 : (int)strlen(text);

		print_line("      %*s%.*s", (int)strlen(label), first ? label : "", length, text);
		text += length + !!stop;
	}
}

struct text512 verdict_subject(const struct verdict *verdict)
{
	struct text512 name = format_text("%s", verdict->subject);

	if (verdict->filter && !strstr(verdict->subject, verdict->filter))
		name = format_text("%s [%s]", name.text, verdict->filter);
	if (verdict->policy_line.known)
		name = format_text("%s [policy line %" PRId64 "]", name.text,
				   verdict->policy_line.value);
	return name;
}

static void print_finding(enum result result, const char *rule_names, const struct verdict *verdict)
{
	set_colour(only_warns(verdict) ? "33" : styles[result].colour);
	fputs(only_warns(verdict) ? "WARN" : styles[result].label, stdout);
	set_colour("0");
	print_line("  %s  %s", rule_names, verdict_subject(verdict).text);
	print_sentences("", verdict->reason);
	print_sentences("Fix: ", verdict->remedy);
}

/* Rules skipped for one reason share their lines, so as not to bury the findings. */
struct skip_group {
	struct verdict *first;
	int64_t others;
};

static void group_skip(struct verdict_output *output, const struct verdict *verdict)
{
	struct skip_group *group = hash_map_get_named(&output->skips, sizeof(*group), NULL,
						      "%s\n%s", verdict->subject, verdict->reason);

	if (group->first)
		group->others++;
	else
		record_keep(&group->first, &verdict->record);
}

static void print_skips(struct verdict_output *output)
{
	hash_map_for_each(struct skip_group, group, &output->skips) {
		struct text512 names = format_text("%s and %s", group->first->rule,
						   show_counted(group->others, "other rule").text);

		print_finding(RESULT_SKIP, group->others ? names.text : group->first->rule,
			      group->first);
	}
}

/* Verdicts come worst first, but for warnings, so a rule's result is known only at the end. */
struct rule_worst {
	char *rule;
	enum result worst;
};

static void note_summary(struct verdict_output *output, const struct verdict *verdict)
{
	bool fresh;
	struct rule_worst *summary =
		hash_map_get_named(&output->rules, sizeof(*summary), &fresh, "%s", verdict->rule);

	if (fresh)
		*summary = (struct rule_worst){ xstrdup(verdict->rule), RESULT_SKIP };
	if (result_of(verdict) < summary->worst)
		summary->worst = result_of(verdict);
}

static void print_rules(const struct verdict_output *output, const char *label, enum result worst)
{
	char *line = NULL;

	hash_map_for_each(struct rule_worst, summary, &output->rules) {
		if (summary->worst != worst)
			continue;
		if (line && strlen(line) + strlen(summary->rule) > LINE_WIDTH) {
			print_line("%s,", line);
			replace_text(&line, NULL);
			label = "";
		}
		append(&line, "%*s%s", line ? 0 : -LABEL_WIDTH, line ? ", " : label, summary->rule);
	}
	if (line)
		print_line("%s", line);
	free(line);
}

static void print_tally(const struct verdict_output *output)
{
	const int64_t *results = output->results;

	print_rules(output, "At fault:", RESULT_FAIL);
	print_rules(output, "In doubt:", RESULT_UNKNOWN);
	print_rules(output, "Healthy:", RESULT_PASS);
	print_line("Verdicts: %" PRId64 " fail, %" PRId64 " unknown, %s%" PRId64 " pass.%s",
		   results[RESULT_FAIL], results[RESULT_UNKNOWN],
		   output->warnings ? format_text("%" PRId64 " warn, ", output->warnings).text : "",
		   results[RESULT_PASS],
		   results[RESULT_SKIP] ? " The other rules had nothing to judge." : "");
}

static void print_verdict(struct verdict_output *output, const struct verdict *verdict)
{
	enum result result = result_of(verdict);

	note_summary(output, verdict);
	if (only_warns(verdict))
		output->warnings++;
	else
		output->results[result]++;
	if (result == RESULT_SKIP) {
		group_skip(output, verdict);
		return;
	}
	print_finding(result, verdict->rule, verdict);
}

static int take(struct sink *sink, const struct record *record)
{
	struct verdict_output *output = container_of(sink, struct verdict_output, sink);

	if (record->type == &header_type)
		record_keep(&output->header, record);
	if (record->type != &verdict_type && record->type != &end_type)
		return 0;
	if (output->header) {
		print_header(output->header, false);
		putchar('\n');
		verdict_output_release(output);
	}
	if (record->type == &verdict_type) {
		print_verdict(output, (const struct verdict *)record);
		return 0;
	}
	print_skips(output);
	putchar('\n');
	print_end(RECORD_AS(end, record));
	print_tally(output);
	return 0;
}

static void free_summary(void *summary)
{
	free(((struct rule_worst *)summary)->rule);
}

void verdict_output_init(struct verdict_output *output)
{
	*output = (struct verdict_output){ .sink = { take, flush_stdout } };
}

void verdict_output_release(struct verdict_output *output)
{
	record_free(output->header);
	output->header = NULL;
	hash_map_clear(&output->rules, free_summary);
	hash_map_clear(&output->skips, record_free_at);
}
