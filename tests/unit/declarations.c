// SPDX-License-Identifier: GPL-2.0-only
/* The views trust what a record type declares, so a slip in a name must fail here. */
#include "unit.h"

#include "record/listed_probes.h"
#include "views/diff/measures.h"
#include "views/table/views.h"

static void columns_name_fields(void **state)
{
	for (const struct record_type *const *type = record_types; *type; type++) {
		const struct record_views *views = &(*type)->views;

		for (size_t i = 0; i < column_count(*type); i++) {
			const struct field_column *column = &views->columns[i];
			const struct field *field =
				column->field ? field_named(*type, column->field) : NULL;

			assert_true(views->topic && views->title);
			assert_true(!column->field || (field && field->kind <= FIELD_TEXT));
			assert_true(!column->listed ||
				    ((*type)->lasts && field && field->kind == FIELD_TEXT));
		}
	}
}

static void measures_are_counts_with_names_of_their_own(void **state)
{
	for (const struct record_type *const *type = record_types; *type; type++) {
		for (size_t i = 0; type_measure(*type, i); i++) {
			const struct measure *measure = type_measure(*type, i);
			const struct field *field =
				measure->field ? field_named(*type, measure->field) : NULL;

			assert_true(!measure->field ||
				    (field && field->kind == FIELD_INTEGER && field->flags & SUM));
			assert_true(measure->title && measure->help && measure->threshold > 0);
			assert_string_equal(measure->unit, "per_second");
			assert_ptr_equal(measure_named(measure->name), measure);
		}
	}
}

static void panes_and_figures_have_a_signal(void **state)
{
	for (const struct record_type *const *type = record_types; *type; type++)
		if (type_measure(*type, 0) || (column_count(*type) && (*type)->lasts))
			assert_string_equal(probe_of_signal(main_signal(*type).text).text,
					    (*type)->probe);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_name_fields),
		cmocka_unit_test(measures_are_counts_with_names_of_their_own),
		cmocka_unit_test(panes_and_figures_have_a_signal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
