// SPDX-License-Identifier: GPL-2.0-only
#include "views/ci.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "views/stdout.h"
#include "views/verdicts.h"

/* The element that marks a test as not passed, or NULL. */
static const char *junit_element(const struct verdict *verdict)
{
	static const char *const elements[RESULTS] = { "failure", "error", NULL, "skipped" };

	return only_warns(verdict) ? NULL : elements[result_of(verdict)];
}

static void print_attribute(const char *name, const char *value)
{
	printf(" %s=\"", name);
	print_markup(stdout, value ? value : "");
	putchar('"');
}

static void print_testcase(const struct verdict *verdict)
{
	const char *element = junit_element(verdict);

	fputs("    <testcase", stdout);
	print_attribute("classname", format_text("slowpath.%s", verdict->rule).text);
	print_attribute("name", verdict_key(verdict).text);
	printf(">\n      <%s", element ? element : "system-out");
	if (element)
		print_attribute("message", verdict->reason);
	if (element && result_of(verdict) != RESULT_SKIP)
		print_attribute("type", verdict->result);
	printf(">%s", only_warns(verdict) ? "Warning: " : "");
	print_markup(stdout, verdict->reason);
	if (verdict->remedy) {
		fputs("\nFix: ", stdout);
		print_markup(stdout, verdict->remedy);
	}
	fputs("\nSubject: ", stdout);
	print_markup(stdout, verdict_subject(verdict).text);
	printf("</%s>\n    </testcase>\n", element ? element : "system-out");
}

static void print_junit(const struct ci_output *output)
{
	size_t failures = 0, errors = 0, skipped = 0;

	hash_map_for_each(struct verdict *, verdict, &output->verdicts) {
		failures += same_text(junit_element(*verdict), "failure");
		errors += same_text(junit_element(*verdict), "error");
		skipped += same_text(junit_element(*verdict), "skipped");
	}
	printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
	       "  <testsuite name=\"slowpath\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"",
	       hash_map_size(&output->verdicts), failures, errors, skipped,
	       (double)output->duration_ns / NSEC_PER_SEC);
	if (output->header && output->header->host)
		print_attribute("hostname", output->header->host);
	fputs(">\n    <properties>\n      <property name=\"kernel\"", stdout);
	print_attribute("value", output->header ? output->header->kernel : NULL);
	puts("/>\n    </properties>");
	hash_map_for_each(struct verdict *, verdict, &output->verdicts)
		print_testcase(*verdict);
	puts("  </testsuite>\n</testsuites>");
}

/* Inert, with a backslash before each of the special characters and before itself. */
static void print_quoting(const char *text, const char *special)
{
	char *inert = inert_text(text);

	for (const char *at = inert; *at; at++)
		printf("%s%c", *at == '\\' || strchr(special, *at) ? "\\" : "", *at);
	free(inert);
}

static void print_diagnostic(const char *name, const char *text)
{
	if (!text)
		return;
	printf("  %s: \"", name);
	print_quoting(text, "\"");
	puts("\"");
}

static void print_tap(const struct ci_output *output)
{
	size_t number = 0;

	printf("TAP version 13\n1..%zu\n", hash_map_size(&output->verdicts));
	hash_map_for_each(struct verdict *, slot, &output->verdicts) {
		const struct verdict *verdict = *slot;
		bool ok = result_of(verdict) == RESULT_PASS || result_of(verdict) == RESULT_SKIP;

		printf("%sok %zu - ", ok ? "" : "not ", ++number);
		/* A process named "# SKIP" must not excuse its own failure. */
		print_quoting(verdict_key(verdict).text, "#");
		if (result_of(verdict) == RESULT_SKIP) {
			fputs(" # SKIP ", stdout);
			print_inert(stdout, verdict->reason);
		}
		puts(only_warns(verdict) ? " # TODO a warning" : "");
		if (ok)
			continue;
		puts("  ---");
		print_diagnostic("result", verdict->result);
		print_diagnostic("subject", verdict_subject(verdict).text);
		print_diagnostic("message", verdict->reason);
		print_diagnostic("remedy", verdict->remedy);
		puts("  ...");
	}
}

static void keep(struct ci_output *output, const struct record *verdict)
{
	record_keep(hash_map_append(&output->verdicts, sizeof(void *)), verdict);
}

/* These decide the exit status too, and a CI system may read only this file. */
static void keep_error(struct ci_output *output, const char *rule, const char *subject,
		       const char *reason)
{
	keep(output, &(struct verdict){ .record.type = &verdict_type,
					.rule = rule,
					.subject = subject,
					.result = "unknown",
					.reason = reason }
			      .record);
}

static int take(struct sink *sink, const struct record *record)
{
	struct ci_output *output = container_of(sink, struct ci_output, sink);
	const struct end *end = RECORD_AS(end, record);

	if (record->type == &header_type)
		record_keep(&output->header, record);
	else if (record->type == &verdict_type)
		keep(output, record);
	if (!end)
		return 0;
	output->duration_ns = subtract_clamped(record->time_ns, output->header->record.time_ns);
	if (end->exit_status.value)
		keep_error(output, "command",
			   output->header->command ? output->header->command : "",
			   format_text("It failed with status %" PRId64
				       ", so it may not have done what was to be judged.",
				       end->exit_status.value)
				   .text);
	return 0;
}

int ci_output_finish(struct ci_output *output, const char *error)
{
	if (error)
		keep_error(output, "run", "could not finish", error);
	output->print(output);
	return flush_stdout(NULL);
}

void junit_output_init(struct ci_output *output)
{
	*output = (struct ci_output){ .sink = { take, flush_stdout }, .print = print_junit };
}

void tap_output_init(struct ci_output *output)
{
	*output = (struct ci_output){ .sink = { take, flush_stdout }, .print = print_tap };
}

void ci_output_release(struct ci_output *output)
{
	record_free(output->header);
	hash_map_clear(&output->verdicts, record_free_at);
}
