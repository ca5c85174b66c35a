// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/json.h"

#include <stdlib.h>

#include "views/digest/notes.h"

#define NAMES_LISTED 1000

static void add_fields(struct json_object *object, const struct record *record)
{
	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		const struct num *number = field_in(record, field);

		if (field->kind == FIELD_TEXT)
			json_add_text(object, field->name, *(char **)field_in(record, field));
		else if (field->kind == FIELD_INTEGER)
			json_add_number(object, field->name, *number);
		else if (field->kind == FIELD_BOOLEAN && number->known)
			json_add_flag(object, field->name, number->value);
	}
}

struct json_object *describe_run(const struct digest *digest)
{
	struct json_object *run = must_have(json_object_new_object());

	json_add_text(run, "file", digest->path);
	json_add_text(run, "kind",
		      digest->kind == KIND_TRACE ? "trace" : header_kind(digest->header));
	json_add_text(run, "host", digest->header->host);
	json_add_text(run, "kernel", digest->header->kernel);
	json_add_text(run, "command", digest->header->command);
	if (digest->header->scope && json_object_object_length(digest->header->scope))
		json_object_object_add(run, "scope", json_object_get(digest->header->scope));
	if (digest->clock.periods || digest->bench_host)
		json_add_text(run, "clocksource", digest_clocksource(digest).text);
	json_add_number(run, "duration_ns", NUM(digest->duration_ns));
	json_add_number(run, "lost", NUM(digest->lost.all));
	json_add_number(run, "exit_status", digest->end->exit_status);
	json_add_flag(run, "truncated", end_is_cut_short(digest->end));
	return run;
}

static void add_totals(struct json_object *list, const struct ranking *totals)
{
	hash_map_for_each(struct call_total, total, &totals->table) {
		struct json_object *item;

		if (json_object_array_length(list) == NAMES_LISTED)
			break;
		item = json_add_item(list);
		json_add_text(item, "workload", total->workload);
		json_add_text(item, "comm", total->comm.text);
		json_add_number(item, "count", NUM(total->ranked.weight));
		json_add_number(item, "cost_ns", total->cost_ns);
		json_add_text(item, "reason", total->reason.text);
	}
}

static void add_calls(struct json_object *report, const struct digest *digest,
		      enum call_class class, const char *name)
{
	struct json_object *all = must_have(json_object_new_object());
	int64_t count = digest->calls.of[class].all.ranked.weight;

	json_object_object_add(report, name, all);
	json_add_number(all, "count", NUM(count));
	json_add_real(all, "per_second", (double)count / digest_seconds(digest));
	add_totals(json_add_list(all, "workloads"), &digest->calls.of[class].workloads);
	add_totals(json_add_list(all, "processes"), &digest->calls.of[class].comms);
}

static void add_callers(struct json_object *list, const struct digest *digest)
{
	hash_map_for_each(struct caller_total, total, &digest->calls.callers.table) {
		struct json_object *item;

		if (json_object_array_length(list) == NAMES_LISTED)
			break;
		item = json_add_item(list);
		json_add_text(item, "workload", total->workload);
		json_add_text(item, "comm", total->comm.text);
		json_add_text(item, "caller", total->caller);
		json_add_number(item, "count", NUM(total->ranked.weight));
	}
}

static void add_queue(struct json_object *item, const struct queue_total *queue)
{
	add_fields(item, &queue->sum.record);
	if (queue->sum.suspends.known)
		json_object_object_add(
			item, "durations",
			histogram_to_json(&episode_durations, &queue->sum.durations));
}

struct json_object *describe_digest(const struct digest *digest)
{
	const struct verdicts *verdicts = digest_verdicts(digest);
	struct json_object *report = describe_run(digest), *list;
	struct json_object *counts = must_have(json_object_new_object());

	json_object_object_add(report, "results", counts);
	for (int i = 0; i < RESULTS; i++)
		json_add_number(counts, result_names[i], NUM(verdicts->results[i]));
	json_add_number(counts, "warn", NUM(verdicts->warnings));
	list = json_add_list(report, "verdicts");
	for (size_t i = 0; i < verdicts->kept_count; i++)
		add_fields(json_add_item(list), &verdicts->kept[i]->record);
	if (digest_saw(digest, "vdso.calls")) {
		add_calls(report, digest, FALLBACKS, "fallbacks");
		add_calls(report, digest, UNSERVED, "unserved");
		add_callers(json_add_list(report, "callers"), digest);
	}
	list = digest_saw(digest, "napi.polls") ? json_add_list(report, "queues") : NULL;
	hash_map_for_each(struct queue_total, queue, &digest->queues.table)
		if (list && queue->ranked.weight && json_object_array_length(list) < NAMES_LISTED)
			add_queue(json_add_item(list), queue);
	list = digest->kind == KIND_BENCH ? json_add_list(report, "costs") : NULL;
	hash_map_for_each(struct record *, cost, &digest->costs)
		if (list)
			add_fields(json_add_item(list), *cost);
	counts = must_have(json_object_new_object());
	json_object_object_add(report, "records", counts);
	hash_map_for_each(struct topic, topic, &digest->topics)
		json_add_number(counts, topic->type->name, NUM(topic->records));
	return report;
}

void print_json_line(const char *type, const struct digest *digest, struct json_object *members)
{
	size_t count = 0, size = json_object_object_length(members);
	struct field *fields = xalloc((size + 1) * sizeof(*fields));
	struct record_type layout = { .name = type, .fields = fields, .field_count = size };
	struct line {
		struct record record;
		struct json_object *members[];
	} *line = xalloc(sizeof(*line) + size * sizeof(void *));

	line->record = digest->end->record;
	line->record.type = &layout;
	json_object_object_foreach(members, name, member) {
		fields[count] =
			(struct field){ name, offsetof(struct line, members[count]), FIELD_OBJECT };
		line->members[count++] = member;
	}
	record_print_json(stdout, &line->record);
	json_object_put(members);
	free(fields);
	free(line);
}
