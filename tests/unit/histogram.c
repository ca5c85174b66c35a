// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include <json-c/json.h>

#include "bpf/napi_model.h"
#include "record/types/napi.h"

static void the_shape_is_that_of_the_kernel_program(void **state)
{
	for (unsigned int i = 0; i < DURATION_BUCKETS - 1; i++)
		assert_int_equal(bucket_bound_ns(&episode_durations, i),
				 duration_bucket_limit_ns(i));
}

/* Against the durations themselves, listed in order. */
static void a_quantile_is_the_bucket_of_the_duration_at_that_rank(void **state)
{
	uint64_t seed = 12;

	for (int round = 0; round < 500; round++) {
		struct histogram histogram = { 0 };
		size_t sorted[MAX_HISTOGRAM_BUCKETS * 8], count = 0;

		for (size_t i = 0; i < MAX_HISTOGRAM_BUCKETS; i++)
			for (int64_t left = (int64_t)(next_random(&seed) % 16) - 8; left > 0;
			     left--) {
				histogram.counts[i]++;
				sorted[count++] = i;
			}
		for (int percent = 1; count && percent <= 100; percent++)
			assert_int_equal(histogram_quantile(&histogram, percent),
					 sorted[(count * percent + 99) / 100 - 1]);
	}
}

static void counts_saturate(void **state)
{
	struct histogram total = { { INT64_MAX, INT64_MAX } };

	histogram_add(&total, &total);
	assert_int_equal(total.counts[0], INT64_MAX);
	assert_int_equal(histogram_count(&total), INT64_MAX);
	assert_in_range(histogram_quantile(&total, 100), 0, 1);
}

static void other_bounds_go_to_the_bucket_that_covers_them(void **state)
{
	struct json_object *object = json_tokener_parse(
		"{\"1\": 1, \"1000\": 2, \"1001\": 4, \"4000\": -3, \"inf\": 8, \"99999999999999\": 16}");
	struct histogram histogram = histogram_from_json(&episode_durations, object);

	assert_int_equal(histogram.counts[0], 3);
	assert_int_equal(histogram.counts[1], 4);
	assert_int_equal(histogram.counts[DURATION_BUCKETS - 1], 24);
	assert_int_equal(histogram_count(&histogram), 31);
	json_object_put(object);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_shape_is_that_of_the_kernel_program),
		cmocka_unit_test(a_quantile_is_the_bucket_of_the_duration_at_that_rank),
		cmocka_unit_test(counts_saturate),
		cmocka_unit_test(other_bounds_go_to_the_bucket_that_covers_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
