// SPDX-License-Identifier: GPL-2.0-only
#include "record/histogram.h"

#include <inttypes.h>
#include <json-c/json.h>

#include "util/units.h"

int64_t bucket_bound_ns(const struct histogram_shape *shape, size_t bucket)
{
	int64_t bound_ns = shape->first_ns;

	if (bucket == shape->buckets - 1)
		return INT64_MAX;
	while (bucket--)
		bound_ns *= shape->factor;
	return bound_ns;
}

void histogram_add(struct histogram *total, const struct histogram *part)
{
	total->known |= part->known;
	for (size_t i = 0; i < MAX_HISTOGRAM_BUCKETS; i++)
		total->counts[i] = add_clamped(total->counts[i], part->counts[i]);
}

int64_t histogram_count(const struct histogram *histogram)
{
	int64_t count = 0;

	for (size_t i = 0; i < MAX_HISTOGRAM_BUCKETS; i++)
		count = add_clamped(count, histogram->counts[i]);
	return count;
}

size_t histogram_quantile(const struct histogram *histogram, int percent)
{
	__int128 wanted = (__int128)histogram_count(histogram) * percent;
	__int128 counted = histogram->counts[0];
	size_t bucket = 0;

	while (counted * 100 < wanted)
		counted += histogram->counts[++bucket];
	return bucket;
}

struct json_object *histogram_to_json(const struct histogram_shape *shape,
				      const struct histogram *histogram)
{
	struct json_object *object = must_have(json_object_new_object());

	for (size_t i = 0; i < shape->buckets; i++) {
		int64_t bound_ns = bucket_bound_ns(shape, i);

		if (histogram->counts[i])
			json_object_object_add(
				object,
				bound_ns == INT64_MAX ? "inf"
						      : format_text("%" PRId64, bound_ns).text,
				must_have(json_object_new_int64(histogram->counts[i])));
	}
	return object;
}

struct histogram histogram_from_json(const struct histogram_shape *shape,
				     struct json_object *object)
{
	struct histogram histogram = { .known = true };

	json_object_object_foreach(object, key, value) {
		int64_t bound_ns, count = json_object_get_int64(value);
		size_t bucket = 0;

		if (parse_integer(key, 0, INT64_MAX, &bound_ns))
			bound_ns = INT64_MAX;
		while (bound_ns > bucket_bound_ns(shape, bucket))
			bucket++;
		if (count > 0)
			histogram.counts[bucket] = add_clamped(histogram.counts[bucket], count);
	}
	return histogram;
}
