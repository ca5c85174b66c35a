// SPDX-License-Identifier: GPL-2.0-only
#include "commands/top/model.h"

#include <stdlib.h>

#include "views/subject.h"
#include "views/text.h"

/* A flood of safety timeouts must not push a clocksource switch off the screen. */
#define MAX_EVENTS_OF_A_TYPE 3

static bool has_pane(const struct top_model *model, const struct record_type *type)
{
	hash_map_for_each(struct pane, pane, &model->panes)
		if (pane->shown_type == type ||
		    (pane->shown_topic && same_text(pane->shown_topic, type->views.topic)))
			return true;
	return false;
}

/* Counts for each process or queue would flood the log, and state found at start is no news. */
static bool is_event(const struct top_model *model, const struct record *record)
{
	const struct record_type *type = record->type;
	char *text;
	bool described;

	if (type->lasts && !model->span_ns && has_pane(model, type))
		return false;
	if (type->summary == SUMMARY_TOTALS && (type->scope != SCOPE_HOST || has_pane(model, type)))
		return false;
	text = describe_record(record);
	described = text;
	free(text);
	return described;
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
	const struct loss *loss = RECORD_AS(loss, record);

	if (record->type == &header_type) {
		record_keep(&model->header, record);
		model->published_ns = record->time_ns;
		model->wall_ns = record->wall_ns;
		for_each_subject(views)
			if (views->add_panes)
				views->add_panes(&model->panes, model->header);
	}
	if (loss)
		model->gathered.lost += loss->count.value;
	hash_map_for_each(struct pane, pane, &model->panes)
		pane->ops->take(pane, record);
	if (is_event(model, record))
		log_event(&model->gathered.events, record);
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
	free_events(&model->status.events);
	model->status = model->gathered;
	for (int64_t i = 0; i < model->status.events.count; i++)
		model->status.events.records[i] = record_copy(model->gathered.events.records[i]);
	hash_map_for_each(struct pane, pane, &model->panes) {
		pane_publish(pane, model->span_ns);
		model->status.lost += pane->lost;
	}
}

void model_sort(struct top_model *model, enum pane_order order)
{
	hash_map_for_each(struct pane, pane, &model->panes)
		pane_sort(pane, order);
}

void model_release(struct top_model *model)
{
	record_free(model->header);
	hash_map_clear(&model->panes, pane_release);
	free_events(&model->status.events);
	free_events(&model->gathered.events);
}
