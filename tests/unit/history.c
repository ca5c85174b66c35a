// SPDX-License-Identifier: GPL-2.0-only
/* What serve keeps: the history of its window, and its series. */
#include "unit.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "commands/serve/exposition.h"
#include "commands/serve/metrics.h"
#include "commands/serve/window.h"
#include "record/json.h"
#include "record/types/clock.h"
#include "record/types/clocksource.h"
#include "record/types/napi.h"
#include "record/types/vdso.h"

#define WINDOW_SECONDS 10
#define AT(kind, second) { &kind##_type, (second) * NSEC_PER_SEC }

static void start(struct window *window, struct metrics *metrics, size_t max_bytes)
{
	struct header header = {
		AT(header, 0),
		.format = NUM(1),
		.probes = json_tokener_parse(
			"{\"vdso\": {\"signals\": {\"calls\": \"fentry\"}}, \"clock\": {\"signals\": {\"switches\": \"fentry\", \"setting\": \"fentry\"}}, \"napi\": {}}"),
	};
	struct clock_source source = { AT(clock_source, 0), .name = "tsc", .vdso = NUM(true) };

	if (window) {
		*window = (struct window){ 0 };
		history_init(&window->history, WINDOW_SECONDS * NSEC_PER_SEC, max_bytes);
		history_add(&window->history, &header.record);
		history_add(&window->history, &source.record);
	}
	if (metrics)
		metrics_add(metrics, &header.record);
	json_object_put(header.probes);
}

static void advance(struct window *window, int64_t second)
{
	history_advance(&window->history, &(struct record){ .time_ns = second * NSEC_PER_SEC }, 0);
	assert_true(window->history.bytes <= window->history.max_bytes);
}

static enum result judged(struct window *window, const char *rule)
{
	window_evaluate(window);
	hash_map_for_each(struct rule_status, standing, &window->statuses)
		if (!strcmp(standing->rule, rule))
			return standing->result;
	return RESULTS;
}

static struct vdso_syscalls calls(int64_t second, int64_t pid, const char *comm, int64_t count)
{
	return (struct vdso_syscalls){
		AT(vdso_syscalls, second), .process = { .pid = NUM(pid), .comm = comm },
		.call = "clock_gettime",   .clock = "CLOCK_MONOTONIC",
		.reason = "bypass",	   .count = NUM(count),
	};
}

static void add_calls(struct window *window, int64_t second, int64_t pid, int64_t count)
{
	struct vdso_syscalls record = calls(second, pid, "a", count);

	history_add(&window->history, &record.record);
}

static int print_packed(void *out, struct record *record, size_t size)
{
	record_print_json(out, record);
	return 0;
}

static void records_survive_packing(void **state)
{
	struct json_object *object = json_tokener_parse("{\"1000\": 3, \"a\": [\"\\u0000\"]}");
	char *text[2] = { NULL, NULL };
	size_t size[2];
	FILE *direct = open_memstream(&text[0], &size[0]),
	     *unpacked = open_memstream(&text[1], &size[1]);
	struct packed packed = { 0 };
	uint64_t seed = 7;

	for (int round = 0; round < 50; round++) {
		for (const struct record_type *const *type = record_types; *type; type++) {
			struct record *record = xalloc((*type)->size);

			*record = (struct record){ *type, round, -round };
			for (size_t i = 0; i < (*type)->field_count; i++) {
				const struct field *field = &(*type)->fields[i];
				uint64_t bits = next_random(&seed);

				if (bits % 5 == 0)
					continue;
				if (field->kind == FIELD_TEXT)
					*(const char **)field_in(record, field) =
						&"\xff\"x\n"[bits % 4 + 1];
				else if (field->kind == FIELD_OBJECT)
					*(void **)field_in(record, field) = object;
				else if (field->kind == FIELD_HISTOGRAM)
					*(struct histogram *)field_in(record, field) =
						random_histogram(field->histogram, &seed);
				else
					*(struct num *)field_in(record, field) =
						NUM((int64_t)bits >> bits % 64);
			}
			record_print_json(direct, record);
			pack_record(&packed, record);
			free(record);
		}
	}
	packed_for_each(&packed, print_packed, unpacked);
	fclose(direct);
	fclose(unpacked);
	assert_string_equal(text[0], text[1]);
	free(text[0]);
	free(text[1]);
	free(packed.bytes);
	json_object_put(object);
}

/* The rule fails exactly when the last ten seconds hold over 10,000 calls. */
static void the_window_slides(void **state)
{
	int64_t counts[300], sum = 0;
	int seen[RESULTS + 1] = { 0 };
	struct window window;
	uint64_t seed = 11;

	start(&window, NULL, 1 << 20);
	for (int second = 1; second < (int)ARRAY_SIZE(counts); second++) {
		enum result result;

		counts[second] = (int64_t)(next_random(&seed) % 2000) + 1;
		sum += counts[second] -
		       (second > WINDOW_SECONDS ? counts[second - WINDOW_SECONDS] : 0);
		add_calls(&window, second, 1, counts[second]);
		advance(&window, second);
		if (second < WINDOW_SECONDS)
			continue;
		result = judged(&window, "vdso-fallbacks");
		assert_int_equal(result, sum > 1000 * WINDOW_SECONDS ? RESULT_FAIL : RESULT_PASS);
		seen[result]++;
	}
	assert_true(seen[RESULT_FAIL] > 50 && seen[RESULT_PASS] > 50);
	window_release(&window);
}

static void state_outlasts_the_window_until_it_is_removed(void **state)
{
	struct clock_source_change change = {
		AT(clock_source_change, 1), .from = "tsc",	 .to = "hpet",
		.vdso = NUM(false),	    .cause = "watchdog", .detail = "skewed",
	};
	struct clock_source **source;
	struct window window;

	start(&window, NULL, 1 << 20);
	history_add(&window.history, &change.record);
	for (int second = 1; second < 1000; second++) {
		struct napi_settings queue = { AT(napi_settings, second),
					       .queue.napi_id = NUM(second) };

		history_add(&window.history, &queue.record);
		queue.queue.napi_id = NUM(second - 3);
		queue.removed = NUM(true);
		history_add(&window.history, &queue.record);
		advance(&window, second);
	}
	assert_int_equal(judged(&window, "clocksource-vdso"), RESULT_FAIL);
	assert_int_equal(hash_map_size(&window.history.at_start.records), 1 + 3);
	source = hash_map_next(&window.history.at_start.records, NULL);
	assert_string_equal((*source)->name, "hpet");
	assert_string_equal((*source)->tsc_rejection, "skewed");
	window_release(&window);
}

static void a_flood_of_processes_hides_neither_a_failure_nor_itself(void **state)
{
	struct window window;

	start(&window, NULL, 1 << 16);
	for (int pid = 1; pid <= 20000; pid++) {
		struct text512 name = format_text("%d", pid);
		struct vdso_syscalls record = calls(1, pid, name.text, 1);

		history_add(&window.history, &record.record);
	}
	advance(&window, 1);
	assert_int_equal(judged(&window, "vdso-fallbacks"), RESULT_UNKNOWN);
	assert_int_equal(judged(&window, "clock-steps"), RESULT_PASS);
	add_calls(&window, 2, 99999, 50000);
	advance(&window, 2);
	assert_int_equal(judged(&window, "vdso-fallbacks"), RESULT_FAIL);
	advance(&window, 2 + WINDOW_SECONDS);
	assert_int_equal(judged(&window, "vdso-fallbacks"), RESULT_PASS);
	window_release(&window);
}

static void a_flood_of_one_workload_keeps_its_total(void **state)
{
	for (int over = 0; over <= 1; over++) {
		struct window window;

		start(&window, NULL, 1 << 16);
		for (int pid = 1; pid <= 10000 + over; pid++)
			add_calls(&window, 1, pid, 1);
		advance(&window, WINDOW_SECONDS);
		assert_int_equal(judged(&window, "vdso-fallbacks"),
				 over ? RESULT_FAIL : RESULT_PASS);
		window_release(&window);
	}
}

static void a_flood_of_cpu_time_readers_leaves_no_doubt(void **state)
{
	struct window window;

	start(&window, NULL, 1 << 16);
	for (int pid = 1; pid <= 20000; pid++) {
		struct text512 name = format_text("%d", pid);
		struct vdso_syscalls record = calls(1, pid, name.text, 100);

		record.reason = "unsupported_clock";
		history_add(&window.history, &record.record);
	}
	advance(&window, 1);
	assert_int_equal(judged(&window, "vdso-fallbacks"), RESULT_PASS);
	assert_int_equal(judged(&window, "clock-cpu"), RESULT_UNKNOWN);
	window_release(&window);
}

static void a_step_that_is_crowded_out_leaves_the_rule_unknown(void **state)
{
	struct clock_step step = { AT(clock_step, 1), .delta_ns = NUM(NSEC_PER_SEC),
				   .cause = "kernel" };
	struct napi_suspend filler = { AT(napi_suspend, 2) };
	struct window window;

	start(&window, NULL, 1 << 14);
	history_add(&window.history, &step.record);
	advance(&window, 1);
	assert_int_equal(judged(&window, "clock-steps"), RESULT_FAIL);
	for (int i = 0; i < 5000; i++)
		history_add(&window.history, &filler.record);
	for (int second = 2; second < 2 + WINDOW_SECONDS; second++) {
		advance(&window, second);
		assert_int_equal(judged(&window, "clock-steps"), RESULT_UNKNOWN);
	}
	advance(&window, 2 + WINDOW_SECONDS);
	assert_int_equal(judged(&window, "clock-steps"), RESULT_PASS);
	window_release(&window);
}

static void what_is_left_of_a_cut_window_is_no_flood(void **state)
{
	struct window window;

	start(&window, NULL, 1 << 14);
	for (int second = 1; second < 4 * WINDOW_SECONDS; second++) {
		for (int i = 0; i < 5000; i++)
			history_add(&window.history,
				    &(struct napi_suspend){ AT(napi_suspend, second) }.record);
		add_calls(&window, second, 1, second == 2 * WINDOW_SECONDS ? 5000 : 100);
		advance(&window, second);
		assert_int_equal(judged(&window, "vdso-fallbacks"), RESULT_UNKNOWN);
		assert_true(history_span_ns(&window.history) <= WINDOW_SECONDS * NSEC_PER_SEC);
	}
	window_release(&window);
}

static void series_are_capped_and_totals_stay_exact(void **state)
{
	const int64_t names = 20000;
	int64_t series = 0, counted = 0, packets = 0, overflowed = 0;
	struct metrics metrics = { 0 };
	char *text = NULL, *rest;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	start(NULL, &metrics, 0);
	for (int64_t i = 0; i < names; i++) {
		struct text512 name = format_text("%d", (int)i);
		struct queue queue = { .interface = name.text, .napi_id = NUM(i) };
		struct vdso_syscalls record = calls(1, i, name.text, 3);

		record.cost_ns = NUM(1);
		metrics_add(&metrics, &record.record);
		metrics_add(&metrics,
			    &(struct clock_step){ AT(clock_step, 1), .process = record.process }
				     .record);
		metrics_add(&metrics,
			    &(struct clock_adjust){ AT(clock_adjust, 1), record.process, NUM(1) }
				     .record);
		metrics_add(&metrics,
			    &(struct napi_activity){ AT(napi_activity, 1), queue, NUM(2) }.record);
		metrics_add(&metrics, &(struct napi_settings){ AT(napi_settings, 1), queue,
							       .defer_hard_irqs = NUM(1),
							       .gro_flush_timeout_ns = NUM(1),
							       .irq_suspend_timeout_ns = NUM(1) }
					       .record);
	}
	metrics_print(&metrics, out);
	fclose(out);
	rest = text;
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		int64_t value = strtoll(strrchr(line, ' '), NULL, 10);

		series += *line != '#';
		if (strstr(line, "slowpath_clock_syscalls_total{")) {
			counted += value;
			overflowed += strstr(line, "overflow") ? value : 0;
		}
		packets += strstr(line, "slowpath_napi_packets_total{") ? value : 0;
	}
	assert_in_range(series, MAX_SERIES / 2, MAX_SERIES * 95 / 100);
	assert_int_equal(counted, 3 * names);
	assert_int_equal(packets, 2 * names);
	assert_in_range(overflowed, 1, counted - 1);
	metrics_release(&metrics);
	free(text);
}

static void seconds_are_exact(void **state)
{
	assert_string_equal(show_seconds(0).text, "0");
	assert_string_equal(show_seconds(10 * NSEC_PER_SEC).text, "10");
	assert_string_equal(show_seconds(-50000).text, "-0.00005");
	assert_string_equal(show_seconds(INT64_MAX).text, "9223372036.854775807");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_survive_packing),
		cmocka_unit_test(the_window_slides),
		cmocka_unit_test(state_outlasts_the_window_until_it_is_removed),
		cmocka_unit_test(a_flood_of_processes_hides_neither_a_failure_nor_itself),
		cmocka_unit_test(a_flood_of_one_workload_keeps_its_total),
		cmocka_unit_test(a_flood_of_cpu_time_readers_leaves_no_doubt),
		cmocka_unit_test(a_step_that_is_crowded_out_leaves_the_rule_unknown),
		cmocka_unit_test(what_is_left_of_a_cut_window_is_no_flood),
		cmocka_unit_test(series_are_capped_and_totals_stay_exact),
		cmocka_unit_test(seconds_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
