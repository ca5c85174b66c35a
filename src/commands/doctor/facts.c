// SPDX-License-Identifier: GPL-2.0-only
#include "commands/doctor/facts.h"

#include <stdlib.h>
#include <string.h>

#include "record/listed_probes.h"
#include "util/text.h"
#include "util/units.h"
#include "views/stdout.h"
#include "views/table/table.h"
#include "views/text.h"

/* A host full of containers must still fit on a screen or two. */
#define MAX_LINES 40
#define MAX_UNCONFIGURED_LINES 8

struct section {
	char *lines[MAX_LINES];
	int64_t count, left_out, unconfigured;
	const char *unconfigured_words;
};

static struct section *section_of(struct fact_output *output, const char *topic)
{
	return hash_map_get(&output->topics, topic, strlen(topic), sizeof(struct section), NULL);
}

static void add_line(struct section *section, const char *text)
{
	if (section->count == MAX_LINES)
		section->left_out++;
	else
		section->lines[section->count++] = xstrdup(text);
}

static void add_fact(struct section *section, const struct record *record)
{
	const struct record_views *views = &record->type->views;
	struct text512 details[MAX_DETAIL_LINES] = { 0 };
	char *text;

	if (views->is_unconfigured && views->is_unconfigured(record)) {
		if (!views->unconfigured)
			return;
		section->unconfigured_words = views->unconfigured;
		if (++section->unconfigured > MAX_UNCONFIGURED_LINES)
			return;
	}
	text = describe_record(record);
	if (text)
		add_line(section, text);
	free(text);
	if (views->details)
		views->details(record, details);
	for (size_t i = 0; i < MAX_DETAIL_LINES; i++)
		if (*details[i].text)
			add_line(section, details[i].text);
}

/* Records that differ only in their names wait in a table, to share a line. */
static void take_fact(struct fact_output *output, const struct record *record)
{
	const struct record_type *type = record->type;
	struct record_table *table;
	bool fresh;

	if (!listed_column(type)) {
		add_fact(section_of(output, type->views.topic), record);
		return;
	}
	table = hash_map_get(&output->tables, type->name, strlen(type->name), sizeof(*table),
			     &fresh);
	if (fresh)
		table_init(table, type);
	table_add(table, record);
}

static void add_table(struct section *section, struct record_table *table)
{
	table_sort(table);
	hash_map_for_each(struct table_row, row, &table->rows.table) {
		char *text = describe_record(row->members[0]);

		if (text && row->member_count > 1)
			append(&text, "; also %s", table_names(table->type, row, 1).text);
		if (text)
			add_line(section, text);
		free(text);
	}
	section->left_out += table->state.left_out;
}

static void free_section(void *value)
{
	struct section *section = value;

	for (int64_t i = 0; i < section->count; i++)
		free(section->lines[i]);
}

/* It is removed, since several types can name one topic. */
static void print_section(struct fact_output *output, const char *topic)
{
	struct section *section = section_of(output, topic);

	if (section->count)
		print_line("%s", topic);
	for (int64_t i = 0; i < section->count; i++)
		print_line("  %s", section->lines[i]);
	if (section->left_out)
		print_line("  and %s more; --json has them all",
			   show_count(section->left_out).text);
	if (section->unconfigured > MAX_UNCONFIGURED_LINES)
		print_line("  and %s more %s",
			   show_count(section->unconfigured - MAX_UNCONFIGURED_LINES).text,
			   section->unconfigured_words);
	free_section(section);
	hash_map_remove(&output->topics, section);
}

/* The host's clock comes first, and the rest in the order of the record types. */
static void print_sections(struct fact_output *output)
{
	hash_map_for_each(struct record_table, table, &output->tables)
		add_table(section_of(output, table->type->views.topic), table);
	print_section(output, TOPIC_CLOCKSOURCE);
	print_section(output, TOPIC_SYNCHRONISATION);
	for (const struct record_type *const *type = record_types; *type; type++)
		if ((*type)->views.topic)
			print_section(output, (*type)->views.topic);
}

/* A probe that attached nothing has a verdict, which says why. */
static void print_probes(const struct header *header)
{
	char *attached = NULL;

	for_each_listed_probe(probe, header)
		if (probe.attach && header_attached_probe(header, probe.name))
			append(&attached, "%s%s (%s)", attached ? ", " : "", probe.name,
			       probe.attach);
	if (attached) {
		print_line("Probes");
		print_line("  %s", attached);
		print_limits(header);
	}
	free(attached);
}

static void print_facts(struct fact_output *output)
{
	const struct header *header = output->header;

	print_line("%s%sLinux %s", header->host ? header->host : "", header->host ? ", " : "",
		   header->kernel ? header->kernel : "?");
	putchar('\n');
	print_sections(output);
	print_probes(header);
	putchar('\n');
	fact_output_release(output);
}

static int take(struct sink *sink, const struct record *record)
{
	struct fact_output *output = container_of(sink, struct fact_output, sink);

	if (record->type == &header_type)
		record_keep(&output->header, record);
	if (record->type->views.topic && record->type->summary == SUMMARY_NONE)
		take_fact(output, record);
	if (record->type != &verdict_type && record->type != &end_type)
		return 0;
	if (output->header)
		print_facts(output);
	return output->verdicts.sink.take(&output->verdicts.sink, record);
}

void fact_output_init(struct fact_output *output)
{
	*output = (struct fact_output){ .sink = { take, flush_stdout } };
	verdict_output_init(&output->verdicts);
}

void fact_output_release(struct fact_output *output)
{
	hash_map_clear(&output->topics, free_section);
	hash_map_clear(&output->tables, table_release);
	record_free(output->header);
	output->header = NULL;
	verdict_output_release(&output->verdicts);
}
