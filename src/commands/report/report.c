// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/report.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <string.h>

#include "commands/report/sections.h"
#include "record/listed_probes.h"
#include "views/costs.h"
#include "views/page/html.h"
#include "views/text.h"
#include "views/timeline.h"
#include "views/verdicts.h"

#define MAX_PROBES 16

static const enum tone result_tones[RESULTS] = { TONE_BAD, TONE_UNSURE, TONE_GOOD, TONE_QUIET };

/* In text, verdicts and costs look just as check and bench print them. */
static void replay_verdicts(const struct digest *digest)
{
	const struct verdicts *verdicts = digest_verdicts(digest);
	struct verdict_output output;

	verdict_output_init(&output);
	output.sink.take(&output.sink, &digest->header->record);
	for (size_t i = 0; i < verdicts->kept_count; i++)
		output.sink.take(&output.sink, &verdicts->kept[i]->record);
	/* The counts are of all, and not only of those that were kept. */
	memcpy(output.results, verdicts->results, sizeof(output.results));
	output.warnings = verdicts->warnings;
	output.sink.take(&output.sink, &digest->end->record);
	verdict_output_release(&output);
}

static void replay_costs(const struct digest *digest)
{
	struct cost_output output;

	cost_output_init(&output);
	output.sink.take(&output.sink, &digest->header->record);
	if (digest->bench_host)
		output.sink.take(&output.sink, &digest->bench_host->record);
	hash_map_for_each(struct record *, cost, &digest->costs)
		output.sink.take(&output.sink, *cost);
	output.sink.take(&output.sink, &digest->end->record);
	cost_output_release(&output);
}

static void draw_verdict(const struct verdict *verdict)
{
	bool warning = only_warns(verdict);

	printf("<article class=\"%s\"><h3>",
	       tone_classes[warning ? TONE_UNSURE : result_tones[result_of(verdict)]]);
	html_element("b", "tag", "%s", warning ? "warn" : verdict->result);
	html_element("b", NULL, "%s", verdict->rule);
	html_element("span", NULL, "%s", verdict_subject(verdict).text);
	fputs("</h3>", stdout);
	html_element("p", NULL, "%s", verdict->reason);
	if (verdict->remedy)
		html_element("p", "quiet", "Fix: %s", verdict->remedy);
	puts("</article>");
}

/* One rule may fail for many processes, and must not push the timeline out of sight. */
static void draw_problems(const struct verdicts *verdicts)
{
	for (size_t first = 0, next; first < verdicts->kept_count; first = next) {
		const struct verdict *verdict = verdicts->kept[first];

		for (next = first + 1; next < verdicts->kept_count &&
				       same_text(verdicts->kept[next]->rule, verdict->rule) &&
				       same_text(verdicts->kept[next]->result, verdict->result);)
			next++;
		if (result_of(verdict) >= RESULT_PASS)
			continue;
		draw_verdict(verdict);
		if (next == first + 1)
			continue;
		fputs("<details>", stdout);
		html_element("summary", NULL, "%zu more of %s", next - first - 1, verdict->rule);
		while (++first < next)
			draw_verdict(verdicts->kept[first]);
		puts("</details>");
	}
}

static void draw_verdicts(const struct verdicts *verdicts)
{
	html_page.heading("Verdicts");
	fputs("<p>", stdout);
	for (int i = 0; i < RESULTS; i++)
		html_element(
			"span",
			format_text(
				"tag %s",
				tone_classes[verdicts->results[i] ? result_tones[i] : TONE_QUIET])
				.text,
			"%s %s", show_count(verdicts->results[i]).text, result_names[i]);
	if (verdicts->warnings)
		html_element("span", "tag unsure", "%s warn", show_count(verdicts->warnings).text);
	puts("</p>");
	draw_problems(verdicts);
	if (!verdicts->results[RESULT_PASS] && !verdicts->results[RESULT_SKIP])
		return;
	puts("<details><summary>Rules that passed or were skipped</summary>");
	for (size_t i = 0; i < verdicts->kept_count; i++)
		if (result_of(verdicts->kept[i]) >= RESULT_PASS)
			draw_verdict(verdicts->kept[i]);
	puts("</details>");
}

static void draw_warnings(const struct digest *digest)
{
	const struct page *page = &html_page;

	if (end_is_cut_short(digest->end))
		page_say(page, TONE_UNSURE, "The recording is %s.", end_flaw(digest->end).text);
	if (digest->lost.all)
		page_say(page, TONE_UNSURE, "Up to %s went unseen, so counts may be low.",
			 show_counted(digest->lost.all, "event").text);
	if (digest->end->exit_status.value)
		page_say(page, TONE_UNSURE, "The command failed, with exit status %" PRId64 ".",
			 digest->end->exit_status.value);
	if (digest->bench_host && digest->bench_host->emulated.value)
		page_say(page, TONE_UNSURE,
			 "This CPU is emulated: the figures say nothing about hardware.");
}

static void print_probes(const struct page *page, const struct header *header)
{
	static const struct column columns[] = { { "probe" }, { "limit" }, { 0 } };
	struct grid grid = { columns };
	int count = 0;

	for_each_listed_probe(probe, header) {
		struct text512 text = { "" };

		for (size_t i = 0; listed_limit(&probe, i); i++)
			text = format_text("%s%s%s", text.text, i ? "; " : "",
					   listed_limit(&probe, i));
		if (!*text.text || count++ >= MAX_PROBES)
			continue;
		add_cell(&grid, "%s", short_name(probe.name).text);
		add_cell(&grid, "%s", text.text);
	}
	if (count)
		page->heading("What the probes could not see");
	page_grid(page, &grid);
}

static void print_origin(const struct page *page, const struct digest *digest)
{
	const struct header *header = digest->header;
	struct text512 system = { "" };

	/* Text has the kernel with the probes, on the next line. */
	if (page->format == FORMAT_HTML)
		system = format_text(", Linux %s", short_name(header->kernel).text);
	page->begin(format_text("slowpath report: %s", digest->path).text);
	page_say(page, TONE_QUIET, "Host %s%s; %s for %s from %s.", short_name(header->host).text,
		 system.text, short_name(header_kind(header)).text,
		 show_elapsed(digest->duration_ns).text, digest_start(digest).text);
	if (header->command && digest->kind == KIND_TRACE)
		page_say(page, TONE_QUIET, "Command: %.300s", header->command);
	if (header->scope && json_object_object_length(header->scope))
		page_say(page, TONE_QUIET, "Only: %.300s",
			 json_object_to_json_string_ext(header->scope,
							JSON_C_TO_STRING_NOSLASHESCAPE));
}

void print_report(const struct page *page, const struct digest *digest)
{
	const struct verdicts *verdicts = digest_verdicts(digest);
	bool html = page->format == FORMAT_HTML;
	int64_t unlisted = verdicts_count(verdicts) - (int64_t)verdicts->kept_count;

	print_origin(page, digest);
	if (html)
		draw_warnings(digest);
	if (digest->kind == KIND_BENCH && html)
		print_costs(page, digest);
	else if (digest->kind == KIND_BENCH)
		replay_costs(digest);
	else if (digest_is_judged(digest) && html)
		draw_verdicts(verdicts);
	else if (digest_is_judged(digest))
		replay_verdicts(digest);
	if (unlisted)
		page_say(page, TONE_QUIET, "Not listed: %s; slowpath check --input gives them all.",
			 show_counted(unlisted, "verdict").text);
	if (digest->kind == KIND_TRACE || digest->kind == KIND_VERIFY)
		print_timeline(page, digest);
	print_subjects(page, digest);
	/* In a run of verify they are the doings of its own trials. */
	if (digest->kind != KIND_VERIFY)
		print_notes(page, digest);
	print_probes(page, digest->header);
	page->end();
}
