// SPDX-License-Identifier: GPL-2.0-only
/* top's row for each NAPI instance. */
#include "views/pane.h"

#include <inttypes.h>
#include <string.h>

#include "views/napi/views.h"

static const struct pane_column queue_columns[] = {
	{ "QUEUE", -14 }, { "PACKETS", 10, true }, { "BUSY", 4 },
	{ "SOFT", 4 },	  { "THRD", 4 },	   { "SUSP", 4 },
	{ "IDLE", 9 },	  { "DEFERRAL", 9 },	   { "TIMEOUT", 7 },
	{ "OTHER", 5 },	  { "NAPI", 6 },	   { "DEFER/GRO/SUSPEND", REST_OF_LINE },
};

static void take(struct pane *pane, const struct record *record)
{
	struct traffic *traffic = pane->state;

	if (record->type != &napi_settings_type && record->type != &napi_activity_type)
		return;
	if (hash_map_size(&traffic->queues.table) == MAX_PANE_ROWS &&
	    !traffic_find(traffic, record_queue(record)))
		pane->lost++;
	else
		traffic_add(traffic, record);
}

static void show_queue(struct pane *pane, const struct queue_total *total, int64_t span_ns)
{
	static const struct napi_activity idle;
	const struct napi_activity *latest = total->recent ?: &idle, *sum = &total->sum;
	const struct queue_settings *settings = &total->settings;
	const struct queue *queue = &sum->queue;
	int64_t packets = activity_packets(latest);
	const struct text512 cells[ARRAY_SIZE(queue_columns)] = {
		queue->queue.known
			? format_text("%s:%" PRId64, queue->interface, queue->queue.value)
			: format_text("%s", queue->interface),
		rate_cell(packets, span_ns),
		share_cell(latest->packets_busy_poll, packets),
		share_cell(latest->packets_softirq, packets),
		share_cell(latest->packets_thread, packets),
		share_cell(latest->suspended_ns, span_ns),
		count_cell(sum->resumes_idle),
		count_cell(sum->resumes_deferral),
		count_cell(sum->resumes_timeout),
		count_cell(NUM_IF(sum->resumes_close.known,
				  sum->resumes_close.value + sum->resumes_disabled.value)),
		format_text("%" PRId64, queue->napi_id.value),
		format_text("%" PRId64 " / %s / %s", settings->defer_hard_irqs,
			    show_duration(settings->gro_flush_timeout_ns).text,
			    settings->irq_suspend_timeout_ns.known
				    ? show_duration(settings->irq_suspend_timeout_ns.value).text
				    : "-"),
	};

	add_pane_row(pane, cells, ARRAY_SIZE(cells),
		     (struct pane_sort_keys){ .recent = packets, .total = total->ranked.weight });
}

static void publish(struct pane *pane, int64_t span_ns)
{
	struct traffic *traffic = pane->state;

	hash_map_for_each(struct queue_total, total, &traffic->queues.table) {
		if (total->settings.removed && !total->recent) {
			traffic_remove(traffic, total);
			continue;
		}
		if (total->settings.known)
			show_queue(pane, total, span_ns);
		queue_clear_recent(total);
	}
}

void add_queue_pane(struct hash_map *panes, const struct header *header)
{
	static const struct pane_ops ops = { sizeof(struct traffic), take, publish, traffic_release,
					     .always_by_rate = true };
	struct pane *pane = add_pane(panes, header, "napi.polls", &ops);
	struct traffic *traffic;

	if (!pane)
		return;
	traffic = pane->state;
	traffic_init(traffic, MAX_PANE_ROWS);
	traffic->keeps_recent = true;
	memcpy(pane->columns, queue_columns, sizeof(queue_columns));
	pane->shown_type = &napi_settings_type;
	pane->quiet = format_text("No NAPI instances.");
}
