// SPDX-License-Identifier: GPL-2.0-only
#include "views/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "record/listed_probes.h"
#include "util/hash_map.h"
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

/* Each remark once, since all probes tend to be refused for one reason. */
static void print_remarks(const struct header *header,
			  const char *(*remark_at)(const struct listed_probe *probe, size_t index),
			  bool name_probe)
{
	struct hash_map said = { 0 };

	for_each_listed_probe(probe, header)
		for (size_t i = 0; remark_at(&probe, i); i++) {
			const char *remark = remark_at(&probe, i);
			bool is_new;

			hash_map_get_named(&said, 1, &is_new, "%s", remark);
			if (is_new)
				print_line("  %s: %s", name_probe ? probe.name : "note", remark);
		}
	hash_map_clear(&said, NULL);
}

void print_limits(const struct header *header)
{
	print_remarks(header, listed_refusal, false);
	print_remarks(header, listed_limit, true);
}

void print_header(const struct header *header, bool limits)
{
	char *attached = NULL;

	for_each_listed_probe(probe, header)
		append(&attached, "%s %s (%s)", attached ? "," : ":", probe.name,
		       probe.attach ?: "?");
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
