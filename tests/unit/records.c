// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "record/json.h"
#include "record/types/napi.h"

static void fill(struct record *record, const struct field *field, uint64_t *seed,
		 struct json_object *object)
{
	static const char *const texts[] = { "", "plain", "\"\\/\n\t\x1b\x7f",
					     "\u202e\u00e9\U0001f600" };
	int64_t number = (int64_t)next_random(seed);
	void *slot = field_in(record, field);

	if (!(field->flags & REQUIRED) && next_random(seed) % 3 == 0)
		return;
	if (field->kind == FIELD_TEXT)
		*(const char **)slot = texts[number & 3];
	else if (field->kind == FIELD_OBJECT)
		*(struct json_object **)slot = object;
	else if (field->kind == FIELD_HISTOGRAM)
		*(struct histogram *)slot = random_histogram(field->histogram, seed);
	else if (field->kind == FIELD_BOOLEAN)
		*(struct num *)slot = NUM(number & 1);
	else
		*(struct num *)slot = NUM(field->flags & SUM ? number & INT64_MAX : number);
}

static void assert_same_field(const struct field *field, const void *a, const void *b)
{
	if (field->kind == FIELD_TEXT) {
		assert_true(same_text(*(char **)a, *(char **)b));
	} else if (field->kind == FIELD_OBJECT) {
		assert_true(
			json_object_equal(*(struct json_object **)a, *(struct json_object **)b));
	} else if (field->kind == FIELD_HISTOGRAM) {
		assert_memory_equal(a, b, offsetof(struct histogram, known) + sizeof(bool));
	} else {
		assert_int_equal(((const struct num *)a)->known, ((const struct num *)b)->known);
		assert_int_equal(((const struct num *)a)->value, ((const struct num *)b)->value);
	}
}

static void round_trip(const struct record_type *type, uint64_t *seed, struct json_object *object)
{
	struct record *record = xalloc(type->size), *back;
	char *line = NULL, *problem;
	struct json_line parsed = { 0 };
	size_t size;
	FILE *out = open_memstream(&line, &size);

	*record = (struct record){ type, (int64_t)(next_random(seed) >> 1),
				   (int64_t)next_random(seed) / 2 };
	for (size_t i = 0; i < type->field_count; i++)
		fill(record, &type->fields[i], seed, object);
	record_print_json(out, record);
	if (type->describe)
		type->describe(record, out);
	fclose(out);
	assert_true(json_line_parse(&parsed, line, strcspn(line, "\n")));
	back = must_have(record_from_json(&parsed, &problem));
	assert_memory_equal(back, record, sizeof(*record));
	for (size_t i = 0; i < type->field_count; i++)
		assert_same_field(&type->fields[i], field_in(record, &type->fields[i]),
				  field_in(back, &type->fields[i]));
	json_line_release(&parsed);
	free(line);
	free(back);
	free(record);
}

static void every_type_survives_a_write_and_a_read(void **state)
{
	struct json_object *object = json_tokener_parse("{\"1000\": 3}");
	uint64_t seed = 4;

	for (const struct record_type *const *type = record_types; *type; type++)
		for (int i = 0; i < 200; i++)
			round_trip(*type, &seed, object);
	json_object_put(object);
}

static void names_are_unique(void **state)
{
	for (const struct record_type *const *type = record_types; *type; type++) {
		assert_ptr_equal(record_type_named((*type)->name), *type);
		assert_true(!field_named(*type, "type") && !field_named(*type, "time") &&
			    !field_named(*type, "time_ns"));
		for (size_t i = 0; i < (*type)->field_count; i++)
			assert_ptr_equal(field_named(*type, (*type)->fields[i].name),
					 &(*type)->fields[i]);
	}
}

static void a_field_name_does_not_make_a_process_or_a_queue(void **state)
{
	struct lookalike {
		struct record record;
		const char *container_id;
		struct num napi_id;
	};
	static const struct field fields[] = { FIELD(struct lookalike, container_id, 0, ""),
					       FIELD(struct lookalike, napi_id, 0, "") };
	static const struct record_type type = { RECORD_LAYOUT(struct lookalike, fields) };
	struct lookalike lookalike = { { &type } };
	struct napi_epoll set = { { &napi_epoll_type } };

	assert_null(record_process(&lookalike.record));
	assert_null(record_queue(&lookalike.record));
	assert_ptr_equal(record_process(&set.record), &set.process);
	assert_ptr_equal(record_queue(&set.record), &set.queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_type_survives_a_write_and_a_read),
		cmocka_unit_test(names_are_unique),
		cmocka_unit_test(a_field_name_does_not_make_a_process_or_a_queue),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
