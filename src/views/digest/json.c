// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/json.h"

#include <stdlib.h>

#include "views/digest/notes.h"

void add_fields(struct json_object *object, const struct record *record)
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
	for_each_subject(views)
		if (views->add_json)
			views->add_json(report, digest);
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
