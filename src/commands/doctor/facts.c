// SPDX-License-Identifier: GPL-2.0-only
#include "commands/doctor/facts.h"

#include <stdlib.h>
#include <string.h>

#include "record/listed_probes.h"
#include "record/types/clock.h"
#include "record/types/host.h"
#include "record/types/napi.h"
#include "util/text.h"
#include "util/units.h"
#include "views/stdout.h"
#include "views/text.h"

/* A host full of containers must still fit on a screen or two. */
#define MAX_LINES 40
#define MAX_UNTUNED_QUEUES 8

enum fact_topic {
	CLOCKSOURCE,
	SYNCHRONISATION,
	NAMESPACES,
	QUEUES,
	EPOLL_SETS,
	TOPICS
};

static const char *const titles[TOPICS] = { "Clocksource", "Synchronisation", "Time namespaces",
					    "Queues", "Epoll sets" };

static const struct {
	const struct record_type *type;
	enum fact_topic topic;
} placements[] = {
	{ &clock_source_type, CLOCKSOURCE },  { &host_read_cost_type, CLOCKSOURCE },
	{ &host_ntp_type, SYNCHRONISATION },  { &host_time_daemon_type, SYNCHRONISATION },
	{ &host_ptp_type, SYNCHRONISATION },  { &host_processes_type, NAMESPACES },
	{ &host_timens_type, NAMESPACES },    { &host_timens_parent_type, NAMESPACES },
	{ &timens_offsets_type, NAMESPACES }, { &host_overmount_type, NAMESPACES },
	{ &napi_settings_type, QUEUES },      { &host_device_type, QUEUES },
	{ &napi_epoll_type, EPOLL_SETS },
};

struct section {
	char *lines[MAX_LINES];
	int64_t count, left_out, untuned;
};

static struct section *section_of(struct fact_output *output, enum fact_topic topic)
{
	return hash_map_get(&output->topics, &topic, sizeof(topic), sizeof(struct section), NULL);
}

static void add_line(struct section *section, const char *text)
{
	if (section->count == MAX_LINES)
		section->left_out++;
	else
		section->lines[section->count++] = xstrdup(text);
}

static bool is_untuned_queue(const struct record *record)
{
	struct num defer = record_number(record, "defer_hard_irqs");

	return defer.known && !defer.value &&
	       !record_number(record, "gro_flush_timeout_ns").value &&
	       !record_number(record, "irq_suspend_timeout_ns").value;
}

static void add_fact(struct section *section, const struct record *record)
{
	const struct clock_source *source = RECORD_AS(clock_source, record);
	char *text;

	if (record->type == &timens_offsets_type && !record_number(record, "monotonic_ns").value &&
	    !record_number(record, "boottime_ns").value)
		return;
	if (is_untuned_queue(record) && ++section->untuned > MAX_UNTUNED_QUEUES)
		return;
	text = describe_record(record);
	if (text)
		add_line(section, text);
	free(text);
	if (source && source->chosen_by)
		add_line(section, format_text("chosen %s", choice_cause(source).text).text);
	if (source && source->virtual.known)
		add_line(section, platform_name(source).text);
	if (source && source->parameters)
		add_line(section, format_text("booted with %s", source->parameters).text);
}

static void print_section(const char *title, const struct section *section)
{
	if (!section->count)
		return;
	print_line("%s", title);
	for (int64_t i = 0; i < section->count; i++)
		print_line("  %s", section->lines[i]);
	if (section->left_out)
		print_line("  and %s more; --json has them all",
			   show_count(section->left_out).text);
	if (section->untuned > MAX_UNTUNED_QUEUES)
		print_line("  and %s more with every setting 0",
			   show_count(section->untuned - MAX_UNTUNED_QUEUES).text);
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
	for (enum fact_topic topic = 0; topic < TOPICS; topic++)
		print_section(titles[topic], section_of(output, topic));
	print_probes(header);
	putchar('\n');
	fact_output_release(output);
}

static int take(struct sink *sink, const struct record *record)
{
	struct fact_output *output = container_of(sink, struct fact_output, sink);

	if (record->type == &header_type)
		record_keep(&output->header, record);
	for (size_t i = 0; i < ARRAY_SIZE(placements); i++)
		if (placements[i].type == record->type)
			add_fact(section_of(output, placements[i].topic), record);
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

static void free_section(void *value)
{
	struct section *section = value;

	for (int64_t i = 0; i < section->count; i++)
		free(section->lines[i]);
}

void fact_output_release(struct fact_output *output)
{
	hash_map_clear(&output->topics, free_section);
	record_free(output->header);
	output->header = NULL;
	verdict_output_release(&output->verdicts);
}
