// SPDX-License-Identifier: GPL-2.0-only
#include "commands/trace/events.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/units.h"
#include "views/stdout.h"
#include "views/text.h"

#define MAX_TOTALS 65536
#define TOTALS_SHOWN 10

struct event_count {
	int64_t records, left_out;
};

static struct event_count *tally_of(struct event_output *output, const struct record_type *type)
{
	return hash_map_get(&output->counts, type->name, strlen(type->name),
			    sizeof(struct event_count), NULL);
}

static void add_to_summary(struct event_output *output, const struct record *record)
{
	struct event_count *count = tally_of(output, record->type);
	struct record **total;
	char *key;

	count->records++;
	if (record->type->summary != SUMMARY_TOTALS)
		return;
	key = record_key(record);
	total = hash_map_find(&output->totals, key, strlen(key));
	if (total)
		record_accumulate(*total, record);
	else if (hash_map_size(&output->totals) < MAX_TOTALS)
		record_keep(hash_map_get(&output->totals, key, strlen(key), sizeof(void *), NULL),
			    record);
	else
		count->left_out++;
	free(key);
}

static int64_t size_of(const struct record *total)
{
	int64_t size = 0;

	for (size_t i = 0; i < total->type->field_count; i++) {
		const struct field *field = &total->type->fields[i];

		if (field->flags & SUM && field->flags & REQUIRED && field->kind == FIELD_INTEGER)
			size = add_clamped(size, ((struct num *)field_in(total, field))->value);
	}
	return size;
}

static int largest_first(const void *left, const void *right)
{
	int64_t a = size_of(*(struct record **)left), b = size_of(*(struct record **)right);

	return (a < b) - (a > b);
}

static void print_totals(struct event_output *output, const struct record_type *type)
{
	int64_t lines = 0, left_out = tally_of(output, type)->left_out;

	hash_map_for_each(struct record *, total, &output->totals) {
		char *text = (*total)->type == type ? describe_record(*total) : NULL;

		if (text && lines++ < TOTALS_SHOWN)
			print_line("  %-19s %s", type->name, text);
		free(text);
	}
	if (lines > TOTALS_SHOWN)
		print_line("  %-19s and %s smaller totals", type->name,
			   show_count(lines - TOTALS_SHOWN).text);
	if (left_out)
		print_line("  %-19s and %s past the summary's limit", type->name,
			   show_counted(left_out, "record").text);
}

static void print_summary(struct event_output *output, const struct end *end)
{
	puts("\nSummary");
	hash_map_sort(&output->totals, largest_first);
	for (const struct record_type *const *type = record_types; *type; type++) {
		int64_t records = tally_of(output, *type)->records;

		if ((*type)->summary == SUMMARY_TOTALS)
			print_totals(output, *type);
		else if ((*type)->summary == SUMMARY_COUNT && records)
			print_line("  %-19s %s", (*type)->name,
				   show_counted(records, (*type)->noun).text);
	}
	print_end(end);
}

static void print_event(const struct record *record)
{
	time_t seconds = record->wall_ns / NSEC_PER_SEC;
	char *text = describe_record(record), clock[16];
	struct tm parts;

	if (!text)
		return;
	strftime(clock, sizeof(clock), "%H:%M:%S", localtime_r(&seconds, &parts));
	print_line("%s.%03d %-19s %s", clock, (int)(record->wall_ns % NSEC_PER_SEC / NSEC_PER_MSEC),
		   record->type->name, text);
	free(text);
}

static int take(struct sink *sink, const struct record *record)
{
	struct event_output *output = container_of(sink, struct event_output, sink);

	if (record->type == &header_type) {
		print_header(RECORD_AS(header, record), true);
	} else if (record->type == &end_type) {
		print_summary(output, RECORD_AS(end, record));
	} else {
		print_event(record);
		add_to_summary(output, record);
	}
	return 0;
}

void event_output_init(struct event_output *output)
{
	*output = (struct event_output){ .sink = { take, flush_stdout } };
}

void event_output_release(struct event_output *output)
{
	hash_map_clear(&output->totals, record_free_at);
	hash_map_clear(&output->counts, NULL);
}
