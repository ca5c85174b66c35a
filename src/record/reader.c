// SPDX-License-Identifier: GPL-2.0-only
#include "record/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/json.h"
#include "record/lines.h"
#include "record/old_headers.h"
#include "record/progress.h"
#include "record/types/run.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
	const char *name;
	struct sink *sink;
	struct json_line json;
	struct progress progress;
	size_t line_number;
	struct record latest;
	bool begun, ended;
};

static int not_a_recording(const struct reader *reader, const char *why)
{
	return fail(EINVAL,
		    "%s is not a slowpath recording (%s); make one with: slowpath trace -o FILE",
		    reader->name, why);
}

static int bad_line(const struct reader *reader, const char *problem)
{
	return fail(EINVAL, "%s:%zu: %s; to judge what comes before it, use: head -n %zu",
		    reader->name, reader->line_number, problem, reader->line_number - 1);
}

/* Before its fields are read, since a later format may have other ones. */
static int check_header(const struct reader *reader)
{
	const char *type = json_line_member(&reader->json, "type").text;
	int64_t format = json_line_member(&reader->json, "format").integer;

	if (!same_text(type, header_type.name) || format < 1)
		return not_a_recording(reader, "its first line is not a header record");
	if (format > RECORD_FORMAT)
		return fail(ENOTSUP,
			    "%s is in format %" PRId64
			    ", and this slowpath reads up to format %d; use a newer slowpath",
			    reader->name, format, RECORD_FORMAT);
	return 0;
}

static int deliver(struct reader *reader, const struct record *record)
{
	if (reader->ended || (reader->begun && record->type == &header_type))
		return bad_line(reader, "another run starts here, and a file holds only one");
	reader->begun = true;
	reader->ended = record->type == &end_type;
	if (reader->ended)
		progress_clear(&reader->progress);
	if (record->time_ns >= reader->latest.time_ns)
		reader->latest = *record;
	return reader->sink->take(reader->sink, record);
}

static int read_object(struct reader *reader)
{
	int error = reader->begun ? 0 : check_header(reader);
	struct record *record;
	char *problem;

	if (error)
		return error;
	record = record_from_json(&reader->json, &problem);
	if (problem)
		error = reader->begun ? bad_line(reader, problem)
				      : not_a_recording(reader, problem);
	else if (record)
		error = deliver(reader, record);
	free(problem);
	free(record);
	return error;
}

static int read_line(struct reader *reader, const struct line *line)
{
	const char *text = line->text;
	size_t length;

	if (reader->line_number == 1 &&
	    (!strncmp(text, "\xff\xfe", 2) || !strncmp(text, "\xfe\xff", 2)))
		return fail(EINVAL, "%s is in UTF-16; convert it with: iconv -f UTF-16 -t UTF-8",
			    reader->name);
	if (reader->line_number == 1 && !strncmp(text, "\x1f\x8b", 2))
		return fail(EINVAL,
			    "%s is compressed with gzip; pipe it through zcat into --input -",
			    reader->name);
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	length = line->length - (text - line->text);
	if (strspn(text, " \t\r") == length)
		return 0;
	if (json_line_parse(&reader->json, text, length))
		return read_object(reader);
	if (!reader->begun)
		return not_a_recording(reader, line->terminated
						       ? "its first line is not a JSON object"
						       : "it has no whole line");
	return line->terminated ? bad_line(reader, "this line is not a JSON object") : 0;
}

static int finish(struct reader *reader)
{
	struct end end = { .record = reader->latest, .truncated = NUM(true) };

	if (!reader->begun)
		return not_a_recording(reader, "it is empty");
	if (reader->ended)
		return 0;
	end.record.type = &end_type;
	progress_clear(&reader->progress);
	return reader->sink->take(reader->sink, &end.record);
}

static int read_lines(struct reader *reader, struct lines *lines)
{
	for (;;) {
		struct line line;
		int error = lines_next(lines, &line);

		progress_update(&reader->progress, ++reader->line_number);
		if (error == -E2BIG)
			return reader->begun
				       ? bad_line(reader, "this line is over the limit of 1 MiB")
				       : not_a_recording(reader, "its first line is over 1 MiB");
		if (!error && !line.text)
			return finish(reader);
		if (!error)
			error = read_line(reader, &line);
		if (error)
			return error;
	}
}

static int read_file(const char *path, struct sink *sink)
{
	bool standard_input = !strcmp(path, "-");
	struct reader reader = { .name = standard_input ? "standard input" : path, .sink = sink };
	int fd = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct lines *lines;
	int error;

	if (fd < 0)
		return fail(EIO, "cannot open %s: %s; %s", path, strerror(errno),
			    errno == EACCES ? "recordings are private to the user who made them"
					    : "name a file written by slowpath trace -o FILE");
	lines = lines_open(fd, reader.name);
	progress_start(&reader.progress, fd);
	error = read_lines(&reader, lines);
	progress_clear(&reader.progress);
	if (!error && !reader.ended)
		log_warning(
			"%s is cut short: it has no end record. Its whole records are used, and nothing passes that needs the rest; record again for a full answer",
			reader.name);
	json_line_release(&reader.json);
	lines_close(lines);
	close(fd);
	return error ? error : sink_flush(sink);
}

int read_recording(const char *path, struct sink *sink)
{
	struct header_completer completer;
	int error;

	header_completer_init(&completer, sink);
	error = read_file(path, &completer.sink);
	header_completer_release(&completer);
	return error;
}
