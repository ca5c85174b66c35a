// SPDX-License-Identifier: GPL-2.0-only
/* Which labels have a series of their own under churn. The records' times are the only clock. */
#include "unit.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "commands/serve/metrics.h"
#include "record/types/clock.h"
#include "record/types/napi.h"
#include "record/types/vdso.h"

#define AT(kind, second) { &kind##_type, (second) * NSEC_PER_SEC }
#define CALLS "slowpath_clock_syscalls_total{"
#define PACKETS "slowpath_napi_packets_total{"
#define STEPS "slowpath_clock_steps_total{"
#define HOUR INT64_C(3600)

static int start(void **state)
{
	struct header header = {
		AT(header, 0),
		.interval_ns = NUM(5 * NSEC_PER_SEC),
		.probes = json_tokener_parse("{\"vdso\": {}, \"clock\": {}, \"napi\": {}}"),
	};

	*state = xalloc(sizeof(struct metrics));
	metrics_add(*state, &header.record);
	json_object_put(header.probes);
	return 0;
}

static int stop(void **state)
{
	metrics_release(*state);
	free(*state);
	return 0;
}

static void call(struct metrics *metrics, int64_t second, const char *comm, int64_t count)
{
	struct vdso_syscalls calls = {
		AT(vdso_syscalls, second), .process.comm = comm, .call = "time",
		.reason = "bypass",	   .count = NUM(count),
	};

	metrics_add(metrics, &calls.record);
}

static void receive(struct metrics *metrics, int64_t second, const char *device, int64_t packets)
{
	struct napi_activity activity = { AT(napi_activity, second), .queue.interface = device,
					  .packets_softirq = NUM(packets) };

	metrics_add(metrics, &activity.record);
}

static void flood(struct metrics *metrics, int64_t second, int64_t count)
{
	for (int i = 0; i < 1600; i++)
		call(metrics, second, format_text("once-%d-%d", (int)second, i).text, count);
	for (int i = 0; i < 130; i++)
		receive(metrics, second, format_text("once-%d-%d", (int)second, i).text, count);
}

/* The sum of a metric's series whose labels hold this text. */
static int64_t scrape(struct metrics *metrics, const char *metric, const char *label)
{
	char *page = NULL, *rest;
	size_t size, lines = 0;
	FILE *out = open_memstream(&page, &size);
	int64_t sum = 0;

	metrics_print(metrics, out);
	fclose(out);
	rest = page;
	for (char *line; (line = strsep(&rest, "\n")); lines++)
		if (!strncmp(line, metric, strlen(metric)) && strstr(line, label))
			sum += strtoll(strrchr(line, ' '), NULL, 10);
	free(page);
	assert_true(lines < MAX_SERIES);
	return sum;
}

static void an_offender_gets_its_series_in_the_middle_of_a_flood(void **state)
{
	flood(*state, 5, 900);
	call(*state, 5, "offender", 5000);
	receive(*state, 5, "offender", 5000);
	assert_int_equal(scrape(*state, CALLS, "offender"), 5000);
	assert_int_equal(scrape(*state, PACKETS, "offender"), 5000);
	assert_int_equal(scrape(*state, CALLS, ""), 1600 * 900 + 5000);
	assert_int_equal(scrape(*state, PACKETS, ""), 130 * 900 + 5000);
}

static void an_idle_series_makes_way_once_it_has_been_scraped(void **state)
{
	flood(*state, 5, 900);
	call(*state, 60, "too-early", 10);
	assert_int_equal(scrape(*state, CALLS, "once-5-0\""), 900);
	assert_int_equal(scrape(*state, CALLS, "too-early"), 0);
	call(*state, 65, "later", 10);
	receive(*state, 65, "later", 10);
	assert_int_equal(scrape(*state, CALLS, "later"), 10);
	assert_int_equal(scrape(*state, PACKETS, "later"), 10);
	/* A rate over the overflow series must not see the old counts again. */
	assert_int_equal(scrape(*state, CALLS, "overflow"), 101 * 900 + 10);
}

static void an_idle_series_does_not_wait_for_a_scrape_for_ever(void **state)
{
	flood(*state, 5, 900);
	call(*state, 125, "later", 10);
	assert_int_equal(scrape(*state, CALLS, "later"), 10);
	assert_int_equal(scrape(*state, CALLS, ""), 1600 * 900 + 10);
}

static void a_month_of_churn_leaves_room_and_spares_what_is_busy(void **state)
{
	for (int64_t day = 0; day < 30; day++) {
		int64_t second = day * 24 * HOUR;

		call(*state, second, "steady", 100);
		flood(*state, second, 1);
		assert_int_equal(scrape(*state, CALLS, "steady"), 100 + day * 24 * 100);
		for (int hour = 1; hour < 24; hour++) {
			call(*state, second + hour * HOUR, "steady", 100);
			metrics_expire(*state, (second + hour * HOUR) * NSEC_PER_SEC);
		}
		assert_int_equal(scrape(*state, CALLS, "once") + scrape(*state, PACKETS, "once"),
				 0);
	}
	assert_int_equal(((struct metrics *)*state)->counters.series, 2);
}

static void the_sum_of_a_rare_event_never_falls(void **state)
{
	for (int64_t i = 1; i <= 4000; i++) {
		struct text512 name = format_text("setter-%d", (int)i);
		struct clock_step step = { AT(clock_step, i * HOUR), .process.comm = name.text };

		metrics_add(*state, &step.record);
		metrics_expire(*state, step.record.time_ns);
		if (i % 500 == 0)
			assert_int_equal(scrape(*state, STEPS, ""), i);
	}
	assert_int_equal(scrape(*state, STEPS, "setter-4000"), 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_offender_gets_its_series_in_the_middle_of_a_flood),
		TEST(an_idle_series_makes_way_once_it_has_been_scraped),
		TEST(an_idle_series_does_not_wait_for_a_scrape_for_ever),
		TEST(a_month_of_churn_leaves_room_and_spares_what_is_busy),
		TEST(the_sum_of_a_rare_event_never_falls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
