// SPDX-License-Identifier: GPL-2.0-only
#include "views/napi/traffic.h"

#include <stdlib.h>

static void free_total(void *value)
{
	struct queue_total *total = value;

	free(total->recent);
	free(total->series);
}

void traffic_init(struct traffic *traffic, size_t queue_limit)
{
	*traffic = (struct traffic){ { queue_limit, sizeof(struct queue_total), free_total } };
}

void traffic_release(void *traffic)
{
	ranking_clear(&((struct traffic *)traffic)->queues);
}

struct queue_total *traffic_find(const struct traffic *traffic, const struct queue *queue)
{
	return hash_map_find(&traffic->queues.table, &queue->napi_id.value,
			     sizeof(queue->napi_id.value));
}

void traffic_remove(struct traffic *traffic, struct queue_total *total)
{
	free_total(total);
	hash_map_remove(&traffic->queues.table, total);
}

static struct queue_total *total_of(struct traffic *traffic, const struct queue *queue)
{
	struct queue_total *total = ranking_get(&traffic->queues, &queue->napi_id.value,
						sizeof(queue->napi_id.value), NULL);

	total->interface = short_name(queue->interface);
	total->sum.record.type = &napi_activity_type;
	total->sum.queue = *queue;
	total->sum.queue.interface = total->interface.text;
	return total;
}

static struct queue_total *add_settings(struct traffic *traffic,
					const struct napi_settings *settings)
{
	struct queue_total *total = settings->removed.value
					    ? traffic_find(traffic, &settings->queue)
					    : total_of(traffic, &settings->queue);

	if (total)
		total->settings = (struct queue_settings){
			settings->defer_hard_irqs.value,  settings->gro_flush_timeout_ns.value,
			settings->irq_suspend_timeout_ns, true,
			settings->removed.value,
		};
	return total;
}

void activity_amounts(const struct napi_activity *activity, double amounts[QUEUE_SERIES])
{
	amounts[BUSY_PACKETS] = (double)activity->packets_busy_poll.value;
	amounts[SOFTIRQ_PACKETS] = (double)activity->packets_softirq.value;
	amounts[THREAD_PACKETS] = (double)activity->packets_thread.value;
	amounts[SUSPENDED_NS] = (double)activity->suspended_ns.value;
}

static struct queue_total *add_activity(struct traffic *traffic,
					const struct napi_activity *activity)
{
	struct queue_total *total = total_of(traffic, &activity->queue);
	double busy = (double)activity->packets_busy_poll.value;
	double all = (double)activity_packets(activity);

	record_accumulate(&total->sum.record, &activity->record);
	if (traffic->keeps_recent) {
		total->recent = total->recent ?: xalloc(sizeof(*total->recent));
		record_accumulate(&total->recent->record, &activity->record);
	}
	total->ranked.weight = activity_packets(&total->sum);
	if (all)
		total->used = total->settings;
	total->moments.intervals += all > 0;
	total->moments.busy_busy += busy * busy;
	total->moments.busy_all += busy * all;
	total->moments.all_all += all * all;
	return total;
}

struct queue_total *traffic_add(struct traffic *traffic, const struct record *record)
{
	const struct napi_settings *settings = RECORD_AS(napi_settings, record);
	const struct napi_activity *activity = RECORD_AS(napi_activity, record);

	if (settings)
		return add_settings(traffic, settings);
	return activity ? add_activity(traffic, activity) : NULL;
}

struct text512 queue_settings_name(const struct queue_settings *settings)
{
	if (!settings->known)
		return (struct text512){ "" };
	return tuning_name(&(struct napi_settings){
		.defer_hard_irqs = NUM(settings->defer_hard_irqs),
		.gro_flush_timeout_ns = NUM(settings->gro_flush_timeout_ns),
		.irq_suspend_timeout_ns = settings->irq_suspend_timeout_ns,
	});
}

void queue_clear_recent(struct queue_total *total)
{
	free(total->recent);
	total->recent = NULL;
}

void queue_add_series(struct queue_total *total, const struct header *header,
		      const struct napi_activity *activity)
{
	double amounts[QUEUE_SERIES];

	activity_amounts(activity, amounts);
	if (!total->series)
		total->series = xalloc(QUEUE_SERIES * sizeof(*total->series));
	next_interval(&total->interval, header, &activity->record);
	for (int i = 0; i < QUEUE_SERIES; i++)
		series_add(&total->series[i], total->interval, amounts[i]);
}
