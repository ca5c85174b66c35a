// SPDX-License-Identifier: GPL-2.0-only
#include "record/old_headers.h"

#include <json-c/json.h>
#include <string.h>

#include "record/listed_probes.h"

static bool starts_with(const char *text, const char *start)
{
	return text && !strncmp(text, start, strlen(start));
}

/* NULL while a further record could tell. check, top and serve record what trace does. */
static const char *infer_kind(const struct header *header, const struct record *latest, bool last)
{
	const struct end *end = latest ? RECORD_AS(end, latest) : NULL;

	if (starts_with(header->command, "/proc/self/exe verify "))
		return "verify";
	if (header->interval_ns.known)
		return "trace";
	if (!latest)
		return NULL;
	if (starts_with(latest->type->name, "host."))
		return "doctor";
	if (next_listed_probe(header, &(struct listed_probe){ 0 }))
		return last || end ? "trace" : NULL;
	/* bench always measures something before it ends. */
	if (starts_with(latest->type->name, "tune.") || (end && !end->truncated.value))
		return "tune";
	return "bench";
}

/* Every release whose headers lack these ran on x86-64 alone, and took --pid for those alone. */
static bool complete_header(struct header *header, const struct record *latest, bool last)
{
	if (!header->arch && json_object_object_get(header->scope, "pid"))
		header->without_descendants = NUM(true);
	if (!header->arch)
		header->arch = xstrdup("x86_64");
	if (!header->kind)
		header->kind = xstrdup(infer_kind(header, latest, last));
	return header->kind;
}

static void *hold(const struct record *record, struct json_line *source)
{
	struct record *copy = record_copy(record);

	if (record->source) {
		json_line_copy(source, record->source);
		copy->source = source;
	}
	return copy;
}

static int take(struct sink *sink, const struct record *record)
{
	struct header_completer *completer = container_of(sink, struct header_completer, sink);
	const struct record *latest = NULL;
	int error;

	if (record->type == &header_type) {
		completer->header = hold(record, &completer->header_source);
	} else if (completer->header) {
		size_t at = completer->count++;

		latest = completer->held[at] = hold(record, &completer->sources[at]);
	} else {
		return completer->next->take(completer->next, record);
	}
	if (!complete_header(completer->header, latest, completer->count == HELD_RECORDS))
		return 0;
	error = completer->next->take(completer->next, &completer->header->record);
	for (size_t i = 0; !error && i < completer->count; i++)
		error = completer->next->take(completer->next, completer->held[i]);
	header_completer_release(completer);
	return error;
}

static int flush(struct sink *sink)
{
	return sink_flush(container_of(sink, struct header_completer, sink)->next);
}

void header_completer_init(struct header_completer *completer, struct sink *next)
{
	*completer = (struct header_completer){ .sink = { take, flush }, .next = next };
}

void header_completer_release(struct header_completer *completer)
{
	record_free(completer->header);
	completer->header = NULL;
	json_line_release(&completer->header_source);
	while (completer->count) {
		record_free(completer->held[--completer->count]);
		json_line_release(&completer->sources[completer->count]);
	}
}
