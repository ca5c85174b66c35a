// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/traffic.h"

#include <stdlib.h>

#include "views/digest/calls.h"

#define MAX_QUEUES 4096

static void free_total(void *value)
{
	struct queue_total *total = value;

	free(total->tuning);
	free(total->next_tuning);
	free(total->series);
}

struct ranking traffic_ranking(void)
{
	return (struct ranking){ MAX_QUEUES, sizeof(struct queue_total), free_total };
}

static struct queue_total *total_of(struct ranking *queues, const struct queue *queue)
{
	struct queue_total *total =
		ranking_get(queues, &queue->napi_id.value, sizeof(queue->napi_id.value), NULL);

	total->interface = short_name(queue->interface);
	total->sum.record.type = &napi_activity_type;
	total->sum.queue = *queue;
	total->sum.queue.interface = total->interface.text;
	return total;
}

void traffic_note_settings(struct ranking *queues, const struct napi_settings *settings)
{
	if (!settings->removed.value)
		replace_text(&total_of(queues, &settings->queue)->next_tuning,
			     tuning_name(settings).text);
}

void activity_amounts(const struct napi_activity *activity, double amounts[QUEUE_SERIES])
{
	amounts[BUSY_PACKETS] = (double)activity->packets_busy_poll.value;
	amounts[SOFTIRQ_PACKETS] = (double)activity->packets_softirq.value;
	amounts[THREAD_PACKETS] = (double)activity->packets_thread.value;
	amounts[SUSPENDED_NS] = (double)activity->suspended_ns.value;
}

void traffic_add(struct ranking *queues, const struct header *header,
		 const struct napi_activity *activity, bool with_series)
{
	struct queue_total *total = total_of(queues, &activity->queue);
	double amounts[QUEUE_SERIES], all = (double)activity_packets(activity);

	record_accumulate(&total->sum.record, &activity->record);
	total->ranked.weight = activity_packets(&total->sum);
	if (all && total->next_tuning) {
		free(total->tuning);
		total->tuning = total->next_tuning;
		total->next_tuning = NULL;
	}
	activity_amounts(activity, amounts);
	total->moments.intervals += all > 0;
	total->moments.busy_busy += amounts[BUSY_PACKETS] * amounts[BUSY_PACKETS];
	total->moments.busy_all += amounts[BUSY_PACKETS] * all;
	total->moments.all_all += all * all;
	if (!with_series)
		return;
	if (!total->series)
		total->series = xalloc(QUEUE_SERIES * sizeof(*total->series));
	next_interval(&total->interval, header, &activity->record);
	for (int i = 0; i < QUEUE_SERIES; i++)
		series_add(&total->series[i], total->interval, amounts[i]);
}
