// SPDX-License-Identifier: GPL-2.0-only
/* Record types that no view has heard of get a section, a pane, a lane, a table and a figure. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands/doctor/facts.h"
#include "commands/report/perfetto.h"
#include "commands/report/report.h"
#include "commands/top/model.h"
#include "host/recording/reader.h"
#include "views/diff/compare.h"
#include "views/digest/json.h"

struct toy_link {
	struct record record;
	const char *interface;
	struct num offloaded;
	struct num removed;
};

struct toy_traffic {
	struct record record;
	const char *interface;
	struct num drops;
	struct num wait_ns;
};

static const struct field link_fields[] = {
	FIELD(struct toy_link, interface, REQUIRED, ""),
	BOOLEAN(struct toy_link, offloaded, REQUIRED, ""),
	BOOLEAN(struct toy_link, removed, 0, ""),
};

static void describe_link(const struct record *record, FILE *out)
{
	const struct toy_link *link = (const void *)record;

	fprintf(out, "%s is %s", link->interface, link->offloaded.value ? "fast" : "slow");
}

static const struct record_type toy_link_type = {
	.name = "toy.link",
	.probe = "toy",
	RECORD_LAYOUT(struct toy_link, link_fields),
	.describe = describe_link,
	.lasts = UNTIL_REPLACED,
	.identity = "interface",
	.views = { .topic = "Toys",
		   .title = "links",
		   .columns = { { "offloaded", "offloaded" },
				{ "links" },
				{ "names", "interface", .listed = true } },
		   .signals = "toy.links" },
};

static const struct field traffic_fields[] = {
	FIELD(struct toy_traffic, interface, REQUIRED | KEY, ""),
	FIELD(struct toy_traffic, drops, SUM, ""),
	FIELD(struct toy_traffic, wait_ns, PEAK, ""),
};

static const struct record_type toy_traffic_type = {
	.name = "toy.traffic",
	.probe = "toy",
	RECORD_LAYOUT(struct toy_traffic, traffic_fields),
	.scope = SCOPE_INTERFACE,
	.summary = SUMMARY_TOTALS,
	.views = { .topic = "Toys",
		   .title = "drops",
		   .columns = { { "link", "interface" },
				{ "drops", "drops" },
				{ "wait", "wait_ns" } },
		   .measures = { { "toy-drops", "toy drops", "per_second", "drops a second", 0.2,
				   "drops" } },
		   .signals = "toy.packets" },
};

/* The linker takes this in place of the library's. */
const struct record_type *const record_types[] = {
	&header_type, &toy_link_type, &toy_traffic_type, &loss_type, &verdict_type, &end_type, NULL,
};

#define SECONDS 10

static FILE *memory_file(void)
{
	return must_have(fdopen(memfd_create("views", MFD_CLOEXEC), "w+"));
}

static struct text512 path_of(FILE *file)
{
	return format_text("/proc/self/fd/%d", fileno(file));
}

static void put_record(FILE *file, int second, const char *type, const char *members)
{
	fprintf(file,
		"{\"type\":\"%s\",\"time_ns\":%lld,\"time\":\"2026-01-01T00:00:00.000000000Z\",%s}\n",
		type, second * 1000000000LL, members);
}

/* Each second, link a has this many drops, and b one. The wait is measured only on a. */
static FILE *make_recording(int drops)
{
	FILE *file = memory_file();

	put_record(
		file, 0, "header",
		"\"format\":1,\"kind\":\"trace\",\"probes\":{\"toy\":{\"attach\":\"fentry\",\"signals\":{\"links\":\"scan\",\"packets\":\"fentry\"}}}");
	for (const char *name = "abcd"; *name; name++)
		put_record(file, 0, "toy.link",
			   format_text("\"interface\":\"%c\",\"offloaded\":%s", *name,
				       *name == 'c' ? "false" : "true")
				   .text);
	put_record(file, 0, "toy.link", "\"interface\":\"d\",\"offloaded\":true,\"removed\":true");
	for (int second = 1; second <= SECONDS; second++) {
		put_record(file, second, "toy.traffic",
			   format_text("\"interface\":\"a\",\"drops\":%d,\"wait_ns\":%d", drops,
				       second == 3 ? 7000 : 10)
				   .text);
		put_record(file, second, "toy.traffic", "\"interface\":\"b\",\"drops\":1");
	}
	put_record(file, SECONDS, "end", "\"lost\":0");
	fflush(file);
	return file;
}

static struct digest *make_digest(int drops)
{
	FILE *file = make_recording(drops);
	struct digest *digest =
		digest_read(path_of(file).text, &(struct digest_options){ .with_series = true });

	assert_non_null(digest);
	digest->path = "toy";
	fclose(file);
	return digest;
}

/* Runs of spaces count as one. */
static void assert_prints(void (*print)(void), const char *const *expected)
{
	static char text[16384];
	int saved = dup(STDOUT_FILENO);
	FILE *file = memory_file();
	size_t length = 0;

	if (saved < 0)
		abort();
	fflush(stdout);
	dup2(fileno(file), STDOUT_FILENO);
	print();
	fflush(stdout);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	assert_int_equal(fseek(file, 0, SEEK_SET), 0);
	for (int byte; length < sizeof(text) - 1 && (byte = fgetc(file)) != EOF;)
		if (byte && (byte != ' ' || !length || text[length - 1] != ' '))
			text[length++] = (char)byte;
	text[length] = '\0';
	fclose(file);
	for (; *expected; expected++)
		if (!strstr(text, *expected))
			assert_string_equal(text, *expected);
}

static void print_doctor(void)
{
	FILE *file = make_recording(100);
	struct fact_output output;

	fact_output_init(&output);
	read_recording(path_of(file).text, &output.sink);
	fact_output_release(&output);
	fclose(file);
}

static void doctor_has_a_section(void **state)
{
	assert_prints(print_doctor,
		      (const char *[]){ "\nToys\n a is fast; also b\n c is slow\nProbes", NULL });
}

static void print_reports(void)
{
	struct digest *digest = make_digest(100);
	FILE *file = make_recording(100);

	print_report(&text_page, digest);
	print_json_line("report", digest, describe_digest(digest));
	write_perfetto(path_of(file).text, NULL);
	digest_free(digest);
	fclose(file);
}

static void report_has_a_lane_and_tables(void **state)
{
	assert_prints(
		print_reports,
		(const char *[]){
			"Toy drops |",
			"| 1,010 in all\n",
			"Toys: links\n offloaded links names\n yes 2 a, b\n no 1 c\n",
			"Toys: drops\n link drops wait\n a 1,000 7 us\n b 10 -\n",
			"{\"interface\":\"a\",\"drops\":1000,\"wait_ns\":7000},{\"interface\":\"b\",\"drops\":10}",
			"\x12\x09toy drops", /* the name of a Perfetto track */
			NULL,
		});
}

static enum outcome outcome_of(const char *subject, int old_drops, int new_drops, double threshold)
{
	struct digest *old = make_digest(old_drops), *new = make_digest(new_drops);
	const struct measure *measure = measure_named("toy-drops");
	struct thresholds thresholds = { 0 };
	struct comparison comparison = { old, new, &thresholds };
	enum outcome outcome = OUTCOMES;

	assert_non_null(measure);
	if (threshold)
		set_threshold(&thresholds, measure, threshold);
	assert_int_equal(compare(&comparison), 0);
	hash_map_for_each(struct change, change, &comparison.changes)
		if (change->measure == measure && !strcmp(change->subject, subject))
			outcome = change->outcome;
	comparison_release(&comparison);
	thresholds_release(&thresholds);
	digest_free(old);
	digest_free(new);
	return outcome;
}

static void diff_has_a_figure(void **state)
{
	assert_int_equal(outcome_of("a", 100, 150, 0), OUTCOME_REGRESSION);
	assert_int_equal(outcome_of("all interfaces", 100, 150, 0), OUTCOME_REGRESSION);
	assert_int_equal(outcome_of("b", 100, 150, 0), OUTCOME_SAME);
	assert_int_equal(outcome_of("a", 100, 110, 0), OUTCOME_SAME);
	assert_int_equal(outcome_of("a", 100, 150, 1), OUTCOME_SAME);
	assert_int_equal(outcome_of("a", 150, 100, 0), OUTCOME_IMPROVEMENT);
}

struct model_feed {
	struct sink sink;
	struct top_model model;
};

static int feed_model(struct sink *sink, const struct record *record)
{
	model_take(&container_of(sink, struct model_feed, sink)->model, record);
	return 0;
}

static void print_rows(const struct top_model *model)
{
	hash_map_for_each(struct pane, pane, &model->panes) {
		hash_map_for_each(struct pane_row, row, &pane->rows) {
			for (size_t i = 0; pane->columns[i].heading; i++)
				printf(" %s", row->cells[i]);
			putchar(';');
		}
		putchar('\n');
	}
}

static void print_top(void)
{
	struct model_feed feed = { { feed_model } };
	FILE *file = make_recording(100);

	read_recording(path_of(file).text, &feed.sink);
	printf("%zu panes\n", hash_map_size(&feed.model.panes));
	model_publish(&feed.model, SECONDS * NSEC_PER_SEC, 0);
	print_rows(&feed.model);
	model_publish(&feed.model, (SECONDS + 1) * NSEC_PER_SEC, 0);
	print_rows(&feed.model);
	model_release(&feed.model);
	fclose(file);
}

static void top_has_panes_and_none_for_other_probes(void **state)
{
	assert_prints(
		print_top,
		(const char *[]){ "2 panes\n yes 2 a, b; no 1 c;\n a 100 1,000 7 us; b 1 10 -;\n",
				  "\n a 0 1,000 7 us; b 0 10 -;\n", NULL });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(doctor_has_a_section),
		cmocka_unit_test(report_has_a_lane_and_tables),
		cmocka_unit_test(diff_has_a_figure),
		cmocka_unit_test(top_has_panes_and_none_for_other_probes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
