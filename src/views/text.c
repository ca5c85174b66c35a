// SPDX-License-Identifier: GPL-2.0-only
#include "views/text.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>

#include "util/text.h"
#include "util/units.h"

void print_line(const char *format, ...)
{
	va_list args;
	char *line;

	va_start(args, format);
	line = xvasprintf(format, args);
	va_end(args);
	print_inert(stdout, line);
	putchar('\n');
	free(line);
}

char *describe_record(const struct record *record)
{
	char *text = NULL;
	size_t size;
	FILE *out;

	if (!record->type->describe)
		return NULL;
	out = must_have(open_memstream(&text, &size));
	record->type->describe(record, out);
	fclose(out);
	if (size)
		return text;
	free(text);
	return NULL;
}

static const char *text_or(struct json_object *value, const char *otherwise)
{
	return value ? json_object_get_string(value) : otherwise;
}

/* Each remark once, since all probes tend to be refused for one reason. */
static void print_remarks(const struct header *header, const char *member, bool name_probe)
{
	struct json_object *said = must_have(json_object_new_object());

	json_object_object_foreach(header->probes, name, probe) {
		struct json_object *remarks = json_object_object_get(probe, member);

		for (size_t i = 0; json_object_is_type(remarks, json_type_array) &&
				   i < json_object_array_length(remarks);
		     i++) {
			const char *remark = text_or(json_object_array_get_idx(remarks, i), "");

			if (!json_object_object_get_ex(said, remark, NULL))
				print_line("  %s: %s", name_probe ? name : "note", remark);
			json_object_object_add(said, remark, NULL);
		}
	}
	json_object_put(said);
}

void print_limits(const struct header *header)
{
	print_remarks(header, "refused", false);
	print_remarks(header, "limits", true);
}

void print_header(const struct header *header, bool limits)
{
	char *attached = NULL;

	json_object_object_foreach(header->probes, name, probe)
		append(&attached, "%s %s (%s)", attached ? "," : ":", name,
		       text_or(json_object_object_get(probe, "attach"), "?"));
	print_line("Linux %s%s", header->kernel ? header->kernel : "?", attached ? attached : "");
	free(attached);
	if (limits)
		print_limits(header);
}

void print_end(const struct end *end)
{
	if (end_is_cut_short(end))
		print_line("The recording is %s.", end_flaw(end).text);
	else if (end->duration_ns.known)
		print_line("Watched for %s; %s lost.", show_duration(end->duration_ns.value).text,
			   end->lost.value ? show_counted(end->lost.value, "event").text
					   : "no events");
	if (end->exit_status.value)
		print_line("The command failed, with exit status %" PRId64 ".",
			   end->exit_status.value);
}
