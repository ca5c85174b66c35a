// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/metrics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands/serve/exposition.h"
#include "record/listed_probes.h"
#include "record/types/guard.h"
#include "util/text.h"

/* The last tenth is for overflow rows, verdicts and slowpath's own health. */
#define MAX_COUNTER_SERIES (MAX_SERIES * 75 / 100)
#define MAX_GAUGE_SERIES (MAX_SERIES * 15 / 100)

/* Whether anything could give records of this type. */
static bool is_watched(const struct header *header, const struct record_type *type)
{
	return type->probe ? header_attached_probe(header, type->probe) : type == &loss_type;
}

/* A total that starts from 0 lets a query see the first event, and tell none from not watched. */
static void open_groups(struct series_store *store, const struct header *header, bool lasting)
{
	for (const struct record_type *const *type = record_types; *type; type++)
		if (!(*type)->lasts != lasting && series_in_row(*type) && is_watched(header, *type))
			series_open_group(store, *type);
}

void metrics_add(struct metrics *metrics, const struct record *record)
{
	const struct record_type *type = record->type;

	if (type == &header_type) {
		record_keep(&metrics->header, record);
		metrics->counters.interval_ns = metrics->header->interval_ns.value;
		open_groups(&metrics->counters, metrics->header, false);
	}
	if (type == &guard_state_type)
		series_open_group(&metrics->counters, &guard_denial_type);
	if (series_in_row(type) || type->amends)
		state_apply(&metrics->state, record);
	if (series_in_row(type) && !type->lasts)
		series_add_record(&metrics->counters, record, MAX_COUNTER_SERIES);
}

void metrics_expire(struct metrics *metrics, int64_t now_ns)
{
	series_expire(&metrics->counters, now_ns);
}

void metrics_release(struct metrics *metrics)
{
	series_release(&metrics->counters);
	state_release(&metrics->state);
	record_free(metrics->header);
}

/* Printing */

static void print_bucket(FILE *out, const char *name, const struct series_row *row,
			 const char *bound, int64_t count)
{
	fprintf(out, "%s_bucket{%s%sle=\"%s\"} %" PRId64 "\n", name, row->labels,
		*row->labels ? "," : "", bound, count);
}

static void print_histogram(FILE *out, const struct field *field, const struct series_row *row)
{
	const struct histogram *histogram = field_in(row->totals, field);
	const struct histogram_shape *shape = field->histogram;
	int64_t count = 0;

	if (!histogram->known)
		return;
	for (size_t i = 0; i < shape->buckets; i++) {
		count += histogram->counts[i];
		print_bucket(out, field->metric, row,
			     i < shape->buckets - 1 ? show_seconds(bucket_bound_ns(shape, i)).text
						    : "+Inf",
			     count);
	}
	print_sample(out, format_text("%s_sum", field->metric).text, row->labels,
		     record_number(row->totals, shape->sum).value, true);
	print_sample(out, format_text("%s_count", field->metric).text, row->labels, count, false);
}

static void print_value(FILE *out, const char *name, const struct field *field,
			const struct series_row *row)
{
	const struct num *number = field_in(row->totals, field);
	const char *fixed = strchr(field->metric, '{');
	char *labels = xstrdup(row->labels);

	if (fixed)
		append(&labels, "%s%.*s", *labels ? "," : "", (int)strlen(fixed) - 2, fixed + 1);
	if (number->known)
		print_sample(out, name, labels, number->value,
			     same_text(strrchr(field->name, '_'), "_ns"));
	free(labels);
}

static struct text512 family_name(const struct field *field)
{
	return format_text("%.*s", (int)strcspn(field->metric, "{"), field->metric);
}

/* The family that starts at a field. With no group, its row in the manual. Returns its end. */
static const struct field *print_fields(FILE *out, const struct record_type *type,
					const struct field *first, const struct series_group *group)
{
	const char *fixed = strchr(first->metric, '{'), *kind = type->lasts ? "gauge" : "counter";
	char *labels = label_names(type), *help = NULL;
	struct text512 name = family_name(first);
	const struct field *end = first;

	for (; end < type->fields + type->field_count && end->metric &&
	       !strcmp(family_name(end).text, name.text);
	     end++) {
		const char *value = fixed ? strchr(end->metric, '"') + 1 : "";

		append(&help, "%s%.*s%s%s", help ? "; " : "", (int)strcspn(value, "\""), value,
		       fixed ? ": " : "", end->histogram ? end->histogram->help : end->help);
	}
	append(&help, " (%s)", type->name);
	if (fixed)
		append(&labels, " %.*s", (int)strcspn(fixed + 1, "="), fixed + 1);
	(group ? print_family : print_family_reference)(
		out, &(struct metric_family){ name.text, first->histogram ? "histogram" : kind,
					      labels, help });
	for (const struct field *field = first; group && field < end; field++)
		hash_map_for_each(struct series_row, row, &group->rows)
			if (field->histogram)
				print_histogram(out, field, row);
			else
				print_value(out, name.text, field, row);
	free(labels);
	free(help);
	return end;
}

static void print_type(FILE *out, const struct record_type *type, const struct series_group *group)
{
	char *labels = label_names(type);
	struct metric_family records = { type->metric, type->lasts ? "gauge" : "counter", labels,
					 type->metric_help };

	if (type->metric && group) {
		print_family(out, &records);
		hash_map_for_each(struct series_row, row, &group->rows)
			print_sample(out, type->metric, row->labels, row->records, false);
	} else if (type->metric) {
		print_family_reference(out, &records);
	}
	free(labels);
	for (const struct field *field = type->fields; field < type->fields + type->field_count;)
		field = field->metric ? print_fields(out, type, field, group) : field + 1;
}

void metrics_print(struct metrics *metrics, FILE *out)
{
	struct series_store gauges = { 0 };

	open_groups(&gauges, metrics->header, true);
	hash_map_for_each(struct record *, lasting, &metrics->state.records)
		series_add_record(&gauges, *lasting, MAX_GAUGE_SERIES);
	for (const struct record_type *const *type = record_types; *type; type++) {
		const struct series_store *store = (*type)->lasts ? &gauges : &metrics->counters;
		const struct series_group *group =
			hash_map_find(&store->groups, type, sizeof(void *));

		if (group)
			print_type(out, *type, group);
	}
	series_release(&gauges);
	metrics->counters.scrapes++;
}

void print_metric_reference(FILE *out)
{
	for (const struct record_type *const *type = record_types; *type; type++)
		print_type(out, *type, NULL);
}
