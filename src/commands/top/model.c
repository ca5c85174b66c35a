// SPDX-License-Identifier: GPL-2.0-only
#include "commands/top/model.h"

#include <stdlib.h>
#include <string.h>

#include "record/types/clock.h"
#include "views/text.h"

/* A process that has stopped calling stays this long, so that a brief offender can be read. */
#define LINGER_NS (30 * NSEC_PER_SEC)
#define MAX_ROWS 65536
/* A flood of safety timeouts must not push a clocksource switch off the screen. */
#define MAX_EVENTS_OF_A_TYPE 3

static void add_known(struct num *sum, struct num part)
{
	if (part.known)
		*sum = NUM(add_clamped(sum->value, part.value));
}

/* NULL past the limit, which counts as a loss. */
static void *row_for(struct top_model *model, struct hash_map *rows, int64_t first, int64_t second,
		     size_t size)
{
	int64_t key[] = { first, second };
	void *row = hash_map_find(rows, key, sizeof(key));

	if (!row && hash_map_size(rows) < MAX_ROWS)
		row = hash_map_get(rows, key, sizeof(key), size, NULL);
	model->gathered.lost += !row;
	return row;
}

static void take_calls(struct top_model *model, const struct vdso_syscalls *calls)
{
	struct caller_row *row = row_for(model, &model->callers, calls->process.pid.value,
					 calls->process.started_ns.value, sizeof(*row));

	if (!row)
		return;
	if (!row->gathered.busiest || calls->count.value > row->gathered.busiest->count.value)
		record_keep(&row->gathered.busiest, &calls->record);
	row->gathered.calls += calls->count.value;
	add_known(&row->gathered.cost_ns, record_number(&calls->record, "cost_ns"));
}

static void add_activity(struct napi_activity **sum, const struct record *activity)
{
	if (*sum)
		record_accumulate(&(*sum)->record, activity);
	else
		record_keep(sum, activity);
}

static void take_queue(struct top_model *model, const struct record *record)
{
	struct queue_row *row = row_for(model, &model->queues,
					record_number(record, "napi_id").value, 0, sizeof(*row));

	if (row && record->type == &napi_settings_type)
		record_keep(&row->gathered.settings, record);
	else if (row)
		add_activity(&row->gathered.activity, record);
}

/* Counts have their tables, and the settings found at start are no news. */
static bool is_event(const struct top_model *model, const struct record *record)
{
	char *text;
	bool described;

	if (record->type == &napi_settings_type && !model->span_ns)
		return false;
	if (record->type->summary == SUMMARY_TOTALS && record->type != &loss_type &&
	    record->type != &clock_adjust_type)
		return false;
	text = describe_record(record);
	described = text;
	free(text);
	return described && record->type != &clock_source_type;
}

static void log_event(struct event_log *log, const struct record *event)
{
	int64_t alike = 0, oldest = 0;

	for (int64_t i = log->count - 1; i >= 0; i--)
		if (log->records[i]->type == event->type && ++alike == MAX_EVENTS_OF_A_TYPE)
			oldest = i;
	if (alike == MAX_EVENTS_OF_A_TYPE || log->count == MODEL_EVENTS) {
		record_free(log->records[oldest]);
		for (log->count--; oldest < log->count; oldest++)
			log->records[oldest] = log->records[oldest + 1];
	}
	log->records[log->count++] = record_copy(event);
}

void model_take(struct top_model *model, const struct record *record)
{
	const struct clock_source_change *change = RECORD_AS(clock_source_change, record);
	const struct clock_source *source = RECORD_AS(clock_source, record);
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	struct model_status *status = &model->gathered;

	if (record->type == &header_type) {
		record_keep(&model->header, record);
		model->published_ns = record->time_ns;
		model->wall_ns = record->wall_ns;
	} else if (source || change) {
		status->clocksource = format_text("%s", source ? source->name : change->to);
		status->vdso = source ? source->vdso : change->vdso;
	} else if (calls) {
		take_calls(model, calls);
	} else if (record->type == &napi_settings_type || record->type == &napi_activity_type) {
		take_queue(model, record);
	} else if (record->type == &loss_type) {
		status->lost += record_number(record, "count").value;
	}
	if (is_event(model, record))
		log_event(&status->events, record);
}

static void free_caller(void *value)
{
	struct caller_row *row = value;

	record_free(row->busiest);
	record_free(row->gathered.busiest);
}

static void free_queue(void *value)
{
	struct queue_row *row = value;

	record_free(row->settings);
	record_free(row->latest);
	record_free(row->totals);
	record_free(row->gathered.settings);
	record_free(row->gathered.activity);
}

static void publish_caller(struct top_model *model, struct caller_row *row)
{
	if (row->gathered.busiest) {
		record_free(row->busiest);
		row->busiest = row->gathered.busiest;
	}
	row->calls = row->gathered.calls;
	row->total += row->calls;
	row->cost_ns = row->gathered.cost_ns;
	row->idle_ns = row->calls ? 0 : row->idle_ns + model->span_ns;
	memset(&row->gathered, 0, sizeof(row->gathered));
	if (row->idle_ns > LINGER_NS) {
		free_caller(row);
		hash_map_remove(&model->callers, row);
	}
}

static void publish_queue(struct top_model *model, struct queue_row *row)
{
	if (row->gathered.settings) {
		record_free(row->settings);
		row->settings = row->gathered.settings;
	}
	record_free(row->latest);
	row->latest = row->gathered.activity;
	if (row->latest)
		add_activity(&row->totals, &row->latest->record);
	memset(&row->gathered, 0, sizeof(row->gathered));
	if (row->settings && row->settings->removed.value && !row->latest) {
		free_queue(row);
		hash_map_remove(&model->queues, row);
	}
}

static void free_events(struct event_log *log)
{
	for (int64_t i = 0; i < log->count; i++)
		record_free(log->records[i]);
}

void model_publish(struct top_model *model, int64_t time_ns, int64_t wall_ns)
{
	model->span_ns = time_ns - model->published_ns;
	model->published_ns = time_ns;
	model->wall_ns = wall_ns;
	hash_map_for_each(struct caller_row, row, &model->callers)
		publish_caller(model, row);
	hash_map_for_each(struct queue_row, row, &model->queues)
		publish_queue(model, row);

	free_events(&model->status.events);
	model->status = model->gathered;
	for (int64_t i = 0; i < model->status.events.count; i++)
		model->status.events.records[i] = record_copy(model->gathered.events.records[i]);
}

static int larger_first(int64_t a, int64_t b)
{
	return (a < b) - (a > b);
}

static const struct process *process_in(const struct caller_row *row)
{
	return &(row->busiest ? row->busiest : row->gathered.busiest)->process;
}

static int by_pid(const void *a, const void *b)
{
	return -larger_first(process_in(a)->pid.value, process_in(b)->pid.value);
}

static int by_name(const void *a, const void *b)
{
	const char *left = process_in(a)->comm, *right = process_in(b)->comm;

	return strcmp(left ? left : "", right ? right : "") ?: by_pid(a, b);
}

static int by_total(const void *left, const void *right)
{
	const struct caller_row *a = left, *b = right;

	return larger_first(a->total, b->total) ?: by_pid(a, b);
}

static int by_rate(const void *left, const void *right)
{
	const struct caller_row *a = left, *b = right;

	return larger_first(a->calls, b->calls) ?: by_total(a, b);
}

static int by_cost(const void *left, const void *right)
{
	const struct caller_row *a = left, *b = right;

	return larger_first(a->cost_ns.value, b->cost_ns.value) ?: by_rate(a, b);
}

static int64_t packets_in(const struct napi_activity *activity)
{
	return activity ? activity_packets(activity) : 0;
}

static int by_traffic(const void *left, const void *right)
{
	const struct queue_row *a = left, *b = right;

	return larger_first(packets_in(a->latest), packets_in(b->latest))
		       ?: larger_first(packets_in(a->totals), packets_in(b->totals));
}

void model_sort(struct top_model *model, enum model_order order)
{
	static int (*const orders[MODEL_ORDERS])(const void *a, const void *b) = {
		by_cost, by_rate, by_total, by_pid, by_name,
	};

	hash_map_sort(&model->callers, orders[order]);
	hash_map_sort(&model->queues, by_traffic);
}

void model_release(struct top_model *model)
{
	record_free(model->header);
	hash_map_clear(&model->callers, free_caller);
	hash_map_clear(&model->queues, free_queue);
	free_events(&model->status.events);
	free_events(&model->gathered.events);
}
