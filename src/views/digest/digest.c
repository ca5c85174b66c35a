// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/digest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host/recording/reader.h"
#include "record/listed_probes.h"
#include "record/types/promise.h"
#include "rules/engine.h"
#include "util/text.h"
#include "views/digest/notes.h"
#include "views/table/table.h"

#define MAX_COSTS 256
#define MAX_FINDINGS 4096

void *digest_totals(const struct digest *digest, const struct subject_views *views)
{
	size_t index = 0;

	while (subject_views[index] != views)
		index++;
	return digest->totals[index];
}

struct counts *digest_add_counts(struct digest *digest, const struct measure *measure)
{
	return hash_map_get(&digest->counts, &measure, sizeof(void *), sizeof(struct counts), NULL);
}

const struct counts *digest_counts(const struct digest *digest, const struct measure *measure)
{
	return hash_map_find(&digest->counts, &measure, sizeof(void *));
}

void add_lost(int64_t *lost, const struct loss *loss, const char *signals)
{
	char *copy = xstrdup(signals), *rest = copy;
	bool affected = false;

	for (const char *signal; (signal = strsep(&rest, " "));)
		affected |= list_has(loss->signals, ",", probe_of_signal(signal).text) ||
			    list_has(loss->signals, ",", signal);
	if (affected)
		*lost = add_clamped(*lost, loss->count.value);
	free(copy);
}

static void note_loss(struct digest *digest, const struct loss *loss)
{
	struct span interval = { 0 };

	digest->lost.all = add_clamped(digest->lost.all, loss->count.value);
	hash_map_for_each(struct counts, counts, &digest->counts)
		add_lost(&counts->unseen, loss, counts->signals);
	for (size_t i = 0; i < FIGURES; i++)
		if (figures[i].signal)
			add_lost(&digest->lost.figures[i], loss, figures[i].signal);
	next_interval(&interval, digest->header, &loss->record);
	series_add(&digest->lost.series, interval, (double)loss->count.value);
}

struct text512 cost_name(const struct bench_clock *cost)
{
	return format_text("%s by %s%s", short_name(cost->clock).text, short_name(cost->route).text,
			   cost->time_namespace.value ? " in a time namespace" : "");
}

static void note_cost(struct digest *digest, const struct bench_clock *cost)
{
	struct bench_clock **slot;

	if (hash_map_size(&digest->costs) == MAX_COSTS)
		return;
	slot = hash_map_get_named(&digest->costs, sizeof(void *), NULL, "%s", cost_name(cost).text);
	record_free(*slot);
	*slot = small_copy(&cost->record);
}

static enum recording_kind kind_of(const struct header *header)
{
	static const char *const commands[KIND_OTHER] = {
		[KIND_TRACE] = "trace check top serve",
		[KIND_VERIFY] = "verify",
		[KIND_BENCH] = "bench",
		[KIND_DOCTOR] = "doctor",
		[KIND_TUNE] = "tune",
	};
	enum recording_kind kind = KIND_TRACE;

	while (kind < KIND_OTHER && !list_has(commands[kind], " ", header_kind(header)))
		kind++;
	return kind;
}

/* Returns whether the record is fully accounted for. */
static bool add_up(struct digest *digest, const struct record *record)
{
	const struct record_type *type = record->type;
	bool shown = false;

	for_each_subject(views)
		shown |= views->add && views->add(digest_totals(digest, views), digest, record);
	hash_map_for_each(struct counts, counts, &digest->counts)
		if (type == counts->unconfirmed)
			counts->unseen = add_clamped(counts->unseen, record_events(record));
	if (type == &verdict_type)
		verdicts_add(&digest->stored, (const void *)record);
	else if (type == &bench_clock_type)
		note_cost(digest, (const void *)record);
	else if (type == &bench_host_type)
		record_keep(&digest->bench_host, record);
	else if (type == &end_type)
		record_keep(&digest->end, record);
	else
		return shown || type == &header_type || type == &promise_trial_type;
	return true;
}

/* A table has the state found at start, but not the time of a later change. */
static bool is_tabulated_state(const struct digest *digest, const struct record *record)
{
	return record->type->lasts && column_count(record->type) &&
	       (digest->kind == KIND_DOCTOR ||
		time_in_run(digest->header, record) < interval_of(digest->header));
}

static int digest_record(struct digest *digest, const struct record *record)
{
	const struct record_type *type = record->type;
	int64_t now_ns;

	if (type == &header_type) {
		record_keep(&digest->header, record);
		digest->kind = kind_of(digest->header);
		for_each_subject(views)
			if (views->init)
				views->init(digest_totals(digest, views), digest);
	}
	now_ns = time_in_run(digest->header, record);
	if (now_ns > digest->duration_ns)
		digest->duration_ns = now_ns;
	if (type == &loss_type)
		note_loss(digest, (const void *)record);
	if (!add_up(digest, record))
		notes_add(&digest->topics, record, !is_tabulated_state(digest, record));
	return digest->onlooker && type != &verdict_type
		       ? digest->onlooker->take(digest->onlooker, record)
		       : 0;
}

/* Gives each record to the digest and to the rules, and the rules' verdicts to the digest. */
struct digest_reader {
	struct sink sink, verdict_sink;
	struct digest *digest;
	struct engine engine;
};

static int take_both(struct sink *sink, const struct record *record)
{
	struct digest_reader *reading = container_of(sink, struct digest_reader, sink);
	int error = digest_record(reading->digest, record);

	return error ? error : reading->engine.sink.take(&reading->engine.sink, record);
}

static int take_verdict(struct sink *sink, const struct record *record)
{
	struct digest *digest = container_of(sink, struct digest_reader, verdict_sink)->digest;

	if (record->type == &verdict_type && digest_is_judged(digest))
		verdicts_add(&digest->judged, (const void *)record);
	return 0;
}

static void allocate_totals(struct digest *digest)
{
	size_t count = 0;

	while (subject_views[count])
		count++;
	digest->totals = xalloc(count * sizeof(*digest->totals));
	for (size_t i = 0; i < count; i++)
		digest->totals[i] = xalloc(subject_views[i]->totals_size);
}

struct digest *digest_read(const char *path, const struct digest_options *options)
{
	struct digest *digest = xalloc(sizeof(*digest));
	struct digest_reader reading = { { take_both }, { take_verdict }, digest };
	int error;

	digest->path = strcmp(path, "-") ? path : "standard input";
	digest->duration_ns = 1;
	digest->with_series = options->with_series;
	digest->onlooker = options->onlooker;
	digest->judged.by_policy_line = true;
	allocate_totals(digest);
	engine_init(&reading.engine, NULL, options->policy, NULL, &reading.verdict_sink);
	reading.engine.max_findings = MAX_FINDINGS;
	error = read_recording(path, &reading.sink);
	engine_release(&reading.engine);
	if (error) {
		digest_free(digest);
		return NULL;
	}
	digest->trust_stored = verdicts_count(&digest->stored) && !options->policy &&
			       !end_is_cut_short(digest->end);
	for_each_subject(views)
		if (views->finish)
			views->finish(digest_totals(digest, views), digest);
	hash_map_for_each(struct counts, counts, &digest->counts)
		ranking_sort(&counts->names);
	notes_sort(&digest->topics);
	return digest;
}

void digest_free(struct digest *digest)
{
	if (!digest)
		return;
	record_free(digest->header);
	record_free(digest->end);
	record_free(digest->bench_host);
	verdicts_release(&digest->stored);
	verdicts_release(&digest->judged);
	for (size_t i = 0; subject_views[i]; i++) {
		if (subject_views[i]->release)
			subject_views[i]->release(digest->totals[i]);
		free(digest->totals[i]);
	}
	free(digest->totals);
	hash_map_clear(&digest->counts, counts_release);
	notes_release(&digest->topics);
	hash_map_clear(&digest->costs, record_free_at);
	free(digest);
}

const struct verdicts *digest_verdicts(const struct digest *digest)
{
	return digest->trust_stored ? &digest->stored : &digest->judged;
}

bool digest_is_judged(const struct digest *digest)
{
	return *rules_for(digest->header);
}

bool digest_saw(const struct digest *digest, const char *signal)
{
	const char *mechanism = header_signal(digest->header, signal);

	return mechanism && strcmp(mechanism, SIGNAL_MISSING) != 0;
}

double digest_seconds(const struct digest *digest)
{
	return digest->duration_ns > NSEC_PER_SEC ? (double)digest->duration_ns / NSEC_PER_SEC : 1;
}

struct text512 digest_clocksource(const struct digest *digest)
{
	const struct clock_history *clock = &digest->clock;
	const char *first = clock->first[0].name.text, *latest = clock->latest.name.text;
	const char *slowest = clock->slowest.name.text;

	if (!clock->periods)
		return format_text(
			"%s",
			short_name(digest->bench_host ? digest->bench_host->clocksource : NULL)
				.text);
	if (*slowest && strcmp(slowest, first) != 0 && strcmp(slowest, latest) != 0)
		return format_text("%s, %s, then %s", first, slowest, latest);
	return strcmp(first, latest) ? format_text("%s, then %s", first, latest)
				     : format_text("%s", first);
}

struct text64 digest_start(const struct digest *digest)
{
	time_t seconds = digest->header->record.wall_ns / NSEC_PER_SEC;
	struct text64 words;
	struct tm parts;

	strftime(words.text, sizeof(words.text), "%Y-%m-%d %H:%M:%S UTC",
		 gmtime_r(&seconds, &parts));
	return words;
}
