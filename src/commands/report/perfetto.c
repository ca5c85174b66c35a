// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/perfetto.h"

#include <errno.h>
#include <stdlib.h>

#include "views/perfetto/trace.h"
#include "views/text.h"

struct subject_tracks {
	const struct track_ops *ops;
	void *state;
};

struct trace_writer {
	struct sink sink;
	struct trace trace;
	struct hash_map subjects;
};

static void begin(struct trace *trace, const struct record *header)
{
	record_keep(&trace->header, header);
	write_event(track_named(trace, "recording"), SLICE_BEGIN, header->time_ns,
		    format_text("Linux %s on %s", short_name(trace->header->kernel).text,
				short_name(trace->header->host).text)
			    .text,
		    trace->header->command);
}

static int take(struct sink *sink, const struct record *record)
{
	struct trace_writer *writer = container_of(sink, struct trace_writer, sink);
	struct trace *trace = &writer->trace;
	bool shown = false;
	char *text;

	if (record->type == &header_type)
		begin(trace, record);
	hash_map_for_each(struct subject_tracks, tracks, &writer->subjects)
		shown |= tracks->ops->take(trace, tracks->state, record);
	text = shown ? NULL : describe_record(record);
	if (text)
		write_event(track_named(trace, record->type->name), INSTANT, record->time_ns, text,
			    NULL);
	free(text);
	return ferror(stdout) ? -EIO : 0;
}

static void finish(struct trace_writer *writer, const struct digest *digest)
{
	const struct verdicts *verdicts = digest_verdicts(digest);
	struct trace *trace = &writer->trace;
	int64_t end_ns = trace_end_ns(digest);

	hash_map_for_each(struct subject_tracks, tracks, &writer->subjects)
		tracks->ops->finish(trace, tracks->state, digest);
	for (size_t i = 0; i < verdicts->kept_count; i++) {
		const struct verdict *verdict = verdicts->kept[i];

		if (result_of(verdict) != RESULT_SKIP)
			write_event(track_named(trace, "verdicts"), INSTANT, end_ns,
				    format_text("%s: %s, %s",
						only_warns(verdict) ? "warn" : verdict->result,
						verdict->rule, verdict->subject)
					    .text,
				    verdict->reason);
	}
	write_event(track_named(trace, "recording"), SLICE_END, end_ns, NULL,
		    end_is_cut_short(digest->end)
			    ? format_text("The recording is %s.", end_flaw(digest->end).text).text
			    : NULL);
}

static void free_tracks(void *value)
{
	struct subject_tracks *tracks = value;

	if (tracks->ops->release)
		tracks->ops->release(tracks->state);
	free(tracks->state);
}

int write_perfetto(const char *path, const struct policy *policy)
{
	struct trace_writer writer = { .sink = { take } };
	struct digest *digest;
	int error;

	for_each_subject(views) {
		struct subject_tracks *tracks;

		if (!views->tracks)
			continue;
		tracks = hash_map_append(&writer.subjects, sizeof(*tracks));
		*tracks =
			(struct subject_tracks){ views->tracks, xalloc(views->tracks->state_size) };
	}
	digest = digest_read(path, &(struct digest_options){ policy, .onlooker = &writer.sink });
	/* A write that failed is reported when the output is closed. */
	error = digest || ferror(stdout) ? 0 : -EIO;
	if (digest)
		finish(&writer, digest);
	digest_free(digest);
	record_free(writer.trace.header);
	hash_map_clear(&writer.trace.named, NULL);
	hash_map_clear(&writer.subjects, free_tracks);
	return error;
}
