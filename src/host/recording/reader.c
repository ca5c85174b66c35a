// SPDX-License-Identifier: GPL-2.0-only
#include "host/recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/recording/lines.h"
#include "host/recording/progress.h"
#include "record/json.h"
#include "record/old_headers.h"
#include "record/types/run.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r"

struct recording_reader {
	const char *name;
	struct sink *sink;
	struct json_line json;
	struct progress progress;
	size_t line_number;
	struct record latest;
	bool begun;
	struct checksum read;
	int64_t lost;
	/* Held back until the whole file has been read, since a sink takes it for success. */
	struct end *end;
	struct json_line end_json;
	/*
	 * An object that is spread over lines, as jq prints it: its text so far, and its first
	 * line.
	 */
	char *spread;
	size_t spread_length, spread_from;
};

static int not_a_recording(const struct recording_reader *reader, const char *why)
{
	return fail(EINVAL,
		    "%s is not a slowpath recording (%s); make one with: slowpath trace -o FILE",
		    reader->name, why);
}

static int bad_line(const struct recording_reader *reader, const char *problem)
{
	size_t number = reader->spread_from ? reader->spread_from : reader->line_number;

	if (!reader->begun)
		return not_a_recording(reader, problem);
	return fail(EINVAL, "%s:%zu: %s; to judge what comes before it, use: head -n %zu",
		    reader->name, number, problem, number - 1);
}

/* Before its fields are read, since a later format may have other ones. */
static int check_header(const struct recording_reader *reader)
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

static int deliver(struct recording_reader *reader, struct record *record)
{
	const struct loss *loss = RECORD_AS(loss, record);

	if (reader->end || (reader->begun && record->type == &header_type))
		return bad_line(reader,
				record->type == &header_type
					? "another run starts here, and a file holds only one"
					: "this record comes after the end record");
	reader->begun = true;
	if (record->time_ns >= reader->latest.time_ns)
		reader->latest = (struct record){ NULL, record->time_ns, record->wall_ns };
	if (record->type == &end_type) {
		reader->end = record_copy(record);
		reader->end_json = reader->json;
		reader->json = (struct json_line){ 0 };
		reader->end->record.source = &reader->end_json;
		return 0;
	}
	if (record->type != &verdict_type)
		checksum_add_line(&reader->read, &reader->json);
	if (loss)
		reader->lost = add_clamped(reader->lost, loss->count.value);
	record->source = &reader->json;
	return reader->sink->take(reader->sink, record);
}

static int read_object(struct recording_reader *reader)
{
	struct record foreign = { &foreign_type, reader->latest.time_ns, reader->latest.wall_ns };
	int error = reader->begun ? 0 : check_header(reader);
	struct record *record;
	char *problem;

	if (error)
		return error;
	record = record_from_json(&reader->json, &problem);
	error = problem ? bad_line(reader, problem) : deliver(reader, record ? record : &foreign);
	free(problem);
	free(record);
	return error;
}

static int read_text(struct recording_reader *reader, const char *text, size_t length, bool whole)
{
	if (json_line_parse(&reader->json, text, length))
		return read_object(reader);
	if (reader->begun)
		return whole ? bad_line(reader, "this line is not a JSON object") : 0;
	return not_a_recording(reader, whole ? "its first line is not a JSON object"
					     : "it has no whole line");
}

/*
 * Such an object starts with a line that is only "{", and its other lines but the last are
 * indented.
 */
static int read_spread(struct recording_reader *reader, const char *text, size_t length)
{
	int error;

	if (!reader->spread)
		reader->spread = xalloc(MAX_LINE_BYTES + 1);
	if (!reader->spread_from) {
		reader->spread_from = reader->line_number;
		reader->spread_length = 0;
	}
	if (reader->spread_length + length >= MAX_LINE_BYTES)
		return bad_line(reader, "a record is over the limit of 1 MiB");
	memcpy(reader->spread + reader->spread_length, text, length);
	reader->spread_length += length;
	reader->spread[reader->spread_length++] = ' ';
	if (*text != '}')
		return 0;
	reader->spread[reader->spread_length] = '\0';
	error = json_line_parse(&reader->json, reader->spread, reader->spread_length)
			? read_object(reader)
			: bad_line(reader, "a record that is spread over lines is not valid JSON");
	reader->spread_from = 0;
	return error;
}

static int read_line(struct recording_reader *reader, const struct line *line)
{
	const char *text = line->text;
	size_t length;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	length = line->length - (text - line->text);
	if (strspn(text, BLANKS) == length)
		return 0;
	if (!reader->begun && !reader->spread_from && *text == '[' && strchr(BLANKS "{", text[1]))
		return fail(
			EINVAL,
			"%s is a JSON array, and a recording has a record on each line; pipe it through jq -c '.[]'",
			reader->name);
	if (reader->spread_from || (*text == '{' && 1 + strspn(text + 1, BLANKS) == length))
		return read_spread(reader, text, length);
	return read_text(reader, text, length, line->terminated);
}

static void add_damage(struct num *total, int64_t found)
{
	if (found > 0)
		*total = NUM(add_clamped(total->value > 0 ? total->value : 0, found));
}

/* The marks that an earlier reader left stay, since its output has a right count of its own. */
static void mark_damage(const struct recording_reader *reader, struct end *end)
{
	int64_t unexplained = subtract_clamped(end->lost.value, reader->lost);

	if (end->records.known) {
		add_damage(&end->missing_records,
			   subtract_clamped(end->records.value, reader->read.records));
		add_damage(&end->extra_records,
			   subtract_clamped(reader->read.records, end->records.value));
	}
	if (end->checksum.known && end->records.value == reader->read.records &&
	    end->checksum.value != reader->read.crc)
		end->altered = NUM(true);
	if (unexplained > 0)
		end->missing_losses = NUM(unexplained);
}

static int finish(struct recording_reader *reader)
{
	struct end stand_in = { .record = reader->latest, .truncated = NUM(true) };

	progress_clear(&reader->progress);
	if (!reader->begun)
		return not_a_recording(reader, reader->spread_from ? "it has no whole record"
								   : "it is empty");
	if (reader->end)
		mark_damage(reader, reader->end);
	stand_in.record.type = &end_type;
	return reader->sink->take(reader->sink,
				  reader->end ? &reader->end->record : &stand_in.record);
}

static void warn_of_flaw(const struct recording_reader *reader)
{
	if (!reader->end)
		log_warning(
			"%s is cut short: it has no end record. Its complete records are used, but no rule that needs the missing part can pass; record again for a full answer",
			reader->name);
	else if (end_is_damaged(reader->end))
		log_warning(
			"%s is %s, so no rule that depends on it can pass; use the file as slowpath wrote it, or record again",
			reader->name, end_flaw(reader->end).text);
}

static int read_lines(struct recording_reader *reader, struct lines *lines)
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
	struct recording_reader reader = { .name = standard_input ? "standard input" : path,
					   .sink = sink };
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
	if (!error)
		warn_of_flaw(&reader);
	record_free(reader.end);
	json_line_release(&reader.end_json);
	json_line_release(&reader.json);
	free(reader.spread);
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
