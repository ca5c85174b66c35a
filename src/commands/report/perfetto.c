// SPDX-License-Identifier: GPL-2.0-only
#include "commands/report/perfetto.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/report/tracks.h"
#include "record/types/clock.h"
#include "views/digest/digest.h"
#include "views/text.h"

/* Of those that exist at one time. */
#define MAX_QUEUES 16384

/* Counters with consecutive ids. An interval's values are written once the next one begins. */
struct counters {
	uint64_t first;
	size_t count;
	struct span interval;
	double amounts[QUEUE_SERIES];
};

struct queue_tracks {
	uint64_t episodes;
	struct counters counters;
	int64_t resumed_ns;
};

struct trace {
	struct sink sink;
	struct header *header;
	uint64_t last_id;
	struct hash_map named; /* of ids */
	struct hash_map queues;
	struct counters calls;
	bool in_source, left_out;
};

static uint64_t add_track(struct trace *trace, uint64_t parent, const char *name, const char *unit)
{
	write_track(++trace->last_id, parent, name, unit);
	return trace->last_id;
}

static uint64_t track_named(struct trace *trace, const char *name)
{
	uint64_t *id = hash_map_get(&trace->named, name, strlen(name), sizeof(*id), NULL);

	if (!*id)
		*id = add_track(trace, 0, name, NULL);
	return *id;
}

/* A counter keeps its value until the next, so an idle stretch needs a 0. */
static void write_interval(const struct trace *trace, struct counters *counters, bool idle_after)
{
	int64_t start_ns = trace->header->record.time_ns;
	struct span span = counters->interval;

	for (size_t i = 0; span.to_ns && i < counters->count; i++) {
		double per_ns = counters->amounts[i] / (double)(span.to_ns - span.from_ns);

		write_counter(counters->first + i, add_clamped(start_ns, span.from_ns),
			      i != SUSPENDED_NS ? per_ns * NSEC_PER_SEC
			      : per_ns < 1	? per_ns * 100
						: 100);
		if (idle_after)
			write_counter(counters->first + i, add_clamped(start_ns, span.to_ns), 0);
		counters->amounts[i] = 0;
	}
}

static void add_amounts(const struct trace *trace, struct counters *counters,
			const struct record *record, const double amounts[QUEUE_SERIES])
{
	struct span next = counters->interval;

	if (next_interval(&next, trace->header, record))
		write_interval(trace, counters, next.from_ns > counters->interval.to_ns);
	counters->interval = next;
	for (size_t i = 0; i < QUEUE_SERIES; i++)
		counters->amounts[i] += amounts[i];
}

static void note_calls(struct trace *trace, const struct vdso_syscalls *calls)
{
	double amounts[QUEUE_SERIES] = { 0 };

	if (!trace->calls.count) {
		trace->calls.first = add_track(trace, 0, "vDSO fallbacks", "calls/s");
		add_track(trace, 0, "clocks outside the vDSO", "calls/s");
		trace->calls.count = CALL_CLASSES;
	}
	amounts[call_class(calls)] = (double)calls->count.value;
	add_amounts(trace, &trace->calls, &calls->record, amounts);
}

static struct queue_tracks *find_tracks(const struct trace *trace, const struct queue *queue)
{
	return hash_map_find(&trace->queues, &queue->napi_id.value, sizeof(queue->napi_id.value));
}

/* Returns NULL past the limit. */
static struct queue_tracks *tracks_of(struct trace *trace, const struct queue *queue)
{
	struct queue_tracks *tracks = find_tracks(trace, queue);
	uint64_t id;

	if (tracks)
		return tracks;
	if (hash_map_size(&trace->queues) == MAX_QUEUES) {
		trace->left_out = true;
		return NULL;
	}
	tracks = hash_map_get(&trace->queues, &queue->napi_id.value, sizeof(queue->napi_id.value),
			      sizeof(*tracks), NULL);
	tracks->episodes = id = add_track(trace, 0, queue_name(queue).text, NULL);
	tracks->counters.first = add_track(trace, id, "by busy poll", "packets/s");
	add_track(trace, id, "by softirq", "packets/s");
	add_track(trace, id, "by NAPI thread", "packets/s");
	/* For the time suspended, which not every kernel shows. */
	trace->last_id++;
	return tracks;
}

static void note_activity(struct trace *trace, const struct napi_activity *activity)
{
	struct queue_tracks *tracks = tracks_of(trace, &activity->queue);
	double amounts[QUEUE_SERIES];

	if (!tracks)
		return;
	if (!tracks->counters.count && activity->suspended_ns.known)
		write_track(tracks->counters.first + SUSPENDED_NS, tracks->episodes,
			    "time suspended", "%");
	if (!tracks->counters.count)
		tracks->counters.count = activity->suspended_ns.known ? QUEUE_SERIES : SUSPENDED_NS;
	activity_amounts(activity, amounts);
	add_amounts(trace, &tracks->counters, &activity->record, amounts);
}

/* An episode's end tells when it began. Slices of one track must not overlap. */
static void note_episode(struct trace *trace, const struct napi_resume *resume)
{
	struct queue_tracks *tracks = tracks_of(trace, &resume->queue);
	int64_t end_ns = resume->record.time_ns;
	int64_t begin_ns = end_ns - magnitude(resume->duration_ns.value);

	if (!tracks || end_ns < tracks->resumed_ns)
		return;
	write_event(tracks->episodes, SLICE_BEGIN,
		    begin_ns > tracks->resumed_ns ? begin_ns : tracks->resumed_ns,
		    format_text("suspended until %s", resume->reason).text, NULL);
	write_event(tracks->episodes, SLICE_END, end_ns, NULL, NULL);
	tracks->resumed_ns = end_ns;
}

static void close_queue(struct trace *trace, struct queue_tracks *tracks)
{
	write_interval(trace, &tracks->counters, true);
	hash_map_remove(&trace->queues, tracks);
}

/* A name of NULL ends the last period. */
static void note_source(struct trace *trace, const struct record *record, const char *name,
			const char *detail)
{
	if (trace->in_source)
		write_event(track_named(trace, "clocksource"), SLICE_END, record->time_ns, NULL,
			    NULL);
	trace->in_source = name;
	if (name)
		write_event(track_named(trace, "clocksource"), SLICE_BEGIN, record->time_ns, name,
			    detail);
}

static void note_other(struct trace *trace, const struct record *record)
{
	const struct clock_source_change *change = RECORD_AS(clock_source_change, record);
	const struct clock_source *source = RECORD_AS(clock_source, record);
	const struct napi_settings *settings = RECORD_AS(napi_settings, record);
	struct queue_tracks *tracks = settings ? find_tracks(trace, &settings->queue) : NULL;
	char *text = describe_record(record);

	if (source || change)
		note_source(trace, record, source ? source->name : change->to, text);
	else if (text)
		write_event(track_named(trace, record->type->name), INSTANT, record->time_ns, text,
			    NULL);
	if (tracks && settings->removed.value)
		close_queue(trace, tracks);
	free(text);
}

static int take(struct sink *sink, const struct record *record)
{
	struct trace *trace = container_of(sink, struct trace, sink);
	const struct record_type *type = record->type;

	if (type == &header_type) {
		record_keep(&trace->header, record);
		write_event(track_named(trace, "recording"), SLICE_BEGIN, record->time_ns,
			    format_text("Linux %s on %s", short_name(trace->header->kernel).text,
					short_name(trace->header->host).text)
				    .text,
			    trace->header->command);
	} else if (type == &vdso_syscalls_type) {
		note_calls(trace, (const void *)record);
	} else if (type == &napi_activity_type) {
		note_activity(trace, (const void *)record);
	} else if (type == &napi_resume_type) {
		note_episode(trace, (const void *)record);
	} else if (type != &napi_suspend_type && type != &vdso_stacks_type) {
		note_other(trace, record);
	}
	return ferror(stdout) ? -EIO : 0;
}

static void finish(struct trace *trace, const struct digest *digest)
{
	const struct verdicts *verdicts = digest_verdicts(digest);
	struct record end = { .time_ns = add_clamped(trace->header->record.time_ns,
						     digest->duration_ns) };

	note_source(trace, &end, NULL, NULL);
	write_interval(trace, &trace->calls, true);
	hash_map_for_each(struct queue_tracks, tracks, &trace->queues)
		close_queue(trace, tracks);
	for (size_t i = 0; i < verdicts->kept_count; i++) {
		const struct verdict *verdict = verdicts->kept[i];

		if (result_of(verdict) != RESULT_SKIP)
			write_event(track_named(trace, "verdicts"), INSTANT, end.time_ns,
				    format_text("%s: %s, %s",
						only_warns(verdict) ? "warn" : verdict->result,
						verdict->rule, verdict->subject)
					    .text,
				    verdict->reason);
	}
	write_event(track_named(trace, "recording"), SLICE_END, end.time_ns, NULL,
		    end_is_cut_short(digest->end)
			    ? format_text("The recording is %s.", end_flaw(digest->end).text).text
			    : NULL);
	if (trace->left_out)
		log_warning("%s has over %s queues at once; the later ones have no tracks",
			    digest->path, show_count(MAX_QUEUES).text);
}

int write_perfetto(const char *path, const struct policy *policy)
{
	struct trace trace = { .sink = { take } };
	struct digest *digest =
		digest_read(path, &(struct digest_options){ policy, .onlooker = &trace.sink });
	/* A write that failed is reported when the output is closed. */
	int error = digest || ferror(stdout) ? 0 : -EIO;

	if (digest)
		finish(&trace, digest);
	digest_free(digest);
	record_free(trace.header);
	hash_map_clear(&trace.named, NULL);
	hash_map_clear(&trace.queues, NULL);
	return error;
}
