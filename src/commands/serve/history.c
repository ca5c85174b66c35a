// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/history.h"

#include <stdlib.h>
#include <string.h>

#include "record/types/process.h"
#include "util/text.h"

/* No type that can be thinned takes over this part of the history. */
#define TYPE_SHARE 4
/* As a type's part goes from half full to full, the least count kept doubles this many times. */
#define THINNING_STEPS 20
#define MAX_MERGED 1024

struct slice {
	STAILQ_ENTRY(slice) link;
	struct packed records;
	struct record end;
	int64_t restated_ns;
};

struct type_use {
	const struct record_type *type;
	size_t bytes;
};

/* Since the last slice. */
struct left_out {
	const char *signal;
	int64_t events;
};

static struct type_use *use_of(struct history *history, const struct record_type *type)
{
	struct type_use *use =
		hash_map_get(&history->types, &type, sizeof(void *), sizeof(*use), NULL);

	use->type = type;
	return use;
}

static void store(struct history *history, const struct record *record)
{
	size_t size = pack_record(&history->open, record);

	use_of(history, record->type)->bytes += size;
	history->bytes += size;
}

static bool is_crowded(struct history *history, const struct record_type *type)
{
	return type->scope == SCOPE_PROCESS &&
	       use_of(history, type)->bytes > history->max_bytes / TYPE_SHARE / 2;
}

static void leave_out(struct history *history, const struct record *record)
{
	const char *signal = record_signal(record);
	struct left_out *left_out =
		hash_map_get_named(&history->left_out, sizeof(*left_out), NULL, "%s", signal);

	*left_out =
		(struct left_out){ signal, add_clamped(left_out->events, record_events(record)) };
}

/*
 * Any user can flood the history by starting processes. What they do can be lost in the kernel too,
 * so the rules know how to weigh such a loss. The busiest are kept longest: they are what fails.
 */
static void store_or_thin(struct history *history, const struct record *record)
{
	size_t half = history->max_bytes / TYPE_SHARE / 2,
	       bytes = use_of(history, record->type)->bytes;

	if (!is_crowded(history, record->type) ||
	    (bytes < 2 * half &&
	     record_events(record) >> (1 + (bytes - half) * THINNING_STEPS / half)))
		store(history, record);
	else
		leave_out(history, record);
}

static void forget_pid(struct process *process)
{
	process->pid = process->ns_pid = process->parent_pid = process->started_ns =
		(struct num){ 0 };
}

/* Rules judge a workload's total, so the counts of its processes can share a record. */
static bool merge(struct history *history, const struct record *record)
{
	struct record *copy, **total;
	struct process *process;
	char *key;

	if (!record_number(record, "count").known || !record_process(record))
		return false;
	copy = record_copy(record);
	process = (struct process *)record_process(copy);
	forget_pid(process);
	key = record_key(copy);
	append(&key, " %s", process->cgroup ? process->cgroup : "");
	record_free(copy);
	total = hash_map_find(&history->merged, key, strlen(key));
	if (total) {
		record_accumulate(*total, record);
		forget_pid((struct process *)record_process(*total));
	} else if (hash_map_size(&history->merged) < MAX_MERGED) {
		total = hash_map_get(&history->merged, key, strlen(key), sizeof(void *), NULL);
		*total = record_copy(record);
	}
	free(key);
	return total;
}

static void store_merged(struct history *history, const struct record *now)
{
	hash_map_for_each(struct record *, total, &history->merged)
		store_or_thin(history, *total);
	hash_map_clear(&history->merged, record_free_at);
	hash_map_for_each(struct left_out, left_out, &history->left_out) {
		struct loss loss = {
			.record = { &loss_type, now->time_ns, now->wall_ns },
			.signals = left_out->signal,
			.cause = "history_full",
			.count = NUM(left_out->events),
		};

		store(history, &loss.record);
	}
	hash_map_clear(&history->left_out, NULL);
}

static void close_slice(struct history *history, const struct record *now, int64_t restated_ns)
{
	struct slice *slice = xalloc(sizeof(*slice));

	store_merged(history, now);
	packed_trim(&history->open);
	slice->restated_ns = restated_ns;
	slice->records = history->open;
	slice->end = history->end = *now;
	history->open = (struct packed){ 0 };
	history->bytes += sizeof(*slice);
	STAILQ_INSERT_TAIL(&history->slices, slice, link);
}

static int fold(void *context, struct record *record, size_t size)
{
	struct history *history = context;

	use_of(history, record->type)->bytes -= size;
	state_apply(&history->at_start, record);
	return 0;
}

static void discard(struct history *history, struct packed *records)
{
	packed_for_each(records, fold, history);
	history->bytes -= records->size;
	free(records->bytes);
	*records = (struct packed){ 0 };
}

/* Returns its end. */
static struct record drop_oldest(struct history *history)
{
	struct slice *slice = STAILQ_FIRST(&history->slices);
	struct record end = slice->end;

	STAILQ_REMOVE_HEAD(&history->slices, link);
	discard(history, &slice->records);
	state_expire(&history->at_start, slice->restated_ns);
	history->bytes -= sizeof(*slice);
	free(slice);
	return end;
}

/* The window keeps its length, so a rate can only come out too low, and a failure stands. */
static void make_room(struct history *history, int64_t now_ns)
{
	while (history->bytes > history->max_bytes) {
		history->cut = true;
		history->cut_until_ns = now_ns;
		if (STAILQ_EMPTY(&history->slices))
			discard(history, &history->open);
		else
			history->cut_until_ns = drop_oldest(history).time_ns;
	}
}

void history_add(struct history *history, const struct record *record)
{
	if (record->type == &header_type) {
		record_keep(&history->header, record);
		history->start = history->end = *record;
	} else if (!is_crowded(history, record->type) || !merge(history, record)) {
		store_or_thin(history, record);
		make_room(history, record->time_ns);
	}
}

void history_advance(struct history *history, const struct record *now, int64_t restated_ns)
{
	int64_t edge_ns = now->time_ns - history->window_ns;

	close_slice(history, now, restated_ns);
	if (history->cut && history->start.time_ns < edge_ns) {
		history->cut = edge_ns < history->cut_until_ns;
		history->start.time_ns = history->cut ? edge_ns : history->cut_until_ns;
		history->start.wall_ns = now->wall_ns - history_span_ns(history);
	}
	while (STAILQ_FIRST(&history->slices)->end.time_ns <= edge_ns)
		history->start = drop_oldest(history);
	make_room(history, now->time_ns);
}

int64_t history_span_ns(const struct history *history)
{
	return history->end.time_ns - history->start.time_ns;
}

struct replay {
	struct sink *sink;
	int64_t latest_ns, lost;
};

static int pass_on(void *context, struct record *record, size_t size)
{
	const struct loss *loss = RECORD_AS(loss, record);
	struct replay *replay = context;

	/* An event can reach the loop just after the end of the interval that it happened in. */
	if (record->time_ns < replay->latest_ns)
		record->time_ns = replay->latest_ns;
	replay->latest_ns = record->time_ns;
	if (loss)
		replay->lost = add_clamped(replay->lost, loss->count.value);
	return replay->sink->take(replay->sink, record);
}

static int pass_on_at(struct replay *replay, const struct record *record, const struct record *when)
{
	struct record *copy = record_copy(record);
	int error;

	copy->time_ns = when->time_ns;
	copy->wall_ns = when->wall_ns;
	error = pass_on(replay, copy, 0);
	record_free(copy);
	return error;
}

int history_replay(const struct history *history, struct sink *sink)
{
	struct replay replay = { .sink = sink };
	struct end end = {
		.record.type = &end_type,
		.duration_ns = NUM(history_span_ns(history)),
		.stopped_by = "duration",
		.truncated = NUM_IF(history->cut || !history_span_ns(history), true),
	};
	int error = pass_on_at(&replay, &history->header->record, &history->start);
	const struct slice *slice;

	hash_map_for_each(struct record *, lasting, &history->at_start.records)
		error = error ? error : pass_on_at(&replay, *lasting, &history->start);
	for (slice = STAILQ_FIRST(&history->slices); slice && !error;
	     slice = STAILQ_NEXT(slice, link))
		error = packed_for_each(&slice->records, pass_on, &replay);
	end.lost = NUM(replay.lost);
	return error ? error : pass_on_at(&replay, &end.record, &history->end);
}

void history_init(struct history *history, int64_t window_ns, size_t max_bytes)
{
	*history = (struct history){ .window_ns = window_ns, .max_bytes = max_bytes };
	STAILQ_INIT(&history->slices);
}

void history_release(struct history *history)
{
	while (!STAILQ_EMPTY(&history->slices))
		drop_oldest(history);
	free(history->open.bytes);
	hash_map_clear(&history->types, NULL);
	hash_map_clear(&history->merged, record_free_at);
	hash_map_clear(&history->left_out, NULL);
	state_release(&history->at_start);
	record_free(history->header);
}
