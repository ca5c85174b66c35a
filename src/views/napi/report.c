// SPDX-License-Identifier: GPL-2.0-only
/* Queues in a report: their lanes, their deliveries and episodes, and the same in JSON. */
#include "rules/napi/queues.h"
#include "views/digest/json.h"
#include "views/napi/views.h"
#include "views/page/histograms.h"
#include "views/page/remainders.h"
#include "views/timeline.h"

#define QUEUES_DRAWN 8
#define QUEUES_LISTED 64
#define HISTOGRAMS_DRAWN 8

/* Beside a busy queue, one with a little chatter gets no lane. */
void print_queue_lanes(struct timeline *timeline)
{
	static const char *const legend[] = { "busy poll", "softirq", "NAPI thread", NULL };
	int64_t count = 0;

	hash_map_for_each(struct queue_total, queue, &traffic_of(timeline->digest)->queues.table) {
		if (queue->ranked.weight < (count ? MIN_PACKETS_FOR_VERDICT : 1))
			break;
		if (count++ >= QUEUES_DRAWN)
			continue;
		print_lane(timeline,
			   (struct lane){ queue_name(&queue->sum.queue).text, PER_SECOND, LANE_TALL,
					  queue->series, SUSPENDED_NS, NULL, "packets" });
		if (queue->sum.suspended_ns.value)
			print_lane(timeline,
				   (struct lane){ "IRQs suspended", SHARE_OF_TIME, LANE_JOINED,
						  &queue->series[SUSPENDED_NS], 1, "good" });
	}
	if (count)
		timeline->legend = legend;
	if (count > QUEUES_DRAWN)
		timeline->footnote = format_text("The %d busiest of %s are drawn.", QUEUES_DRAWN,
						 show_counted(count, "queue").text);
}

static void add_queue_row(struct grid *grid, const struct queue_total *queue, int64_t duration_ns)
{
	const struct napi_activity *sum = &queue->sum;
	double amounts[QUEUE_SERIES], packets = (double)queue->ranked.weight;
	struct cell *bar;

	activity_amounts(sum, amounts);
	add_cell(grid, "%s", queue_name(&sum->queue).text);
	add_cell(grid, "%s", show_count(queue->ranked.weight).text);
	bar = add_cell(grid, "%s", "");
	for (int i = 0; i < BAR_PARTS; i++) {
		bar->parts[i] = amounts[i] / packets;
		add_cell(grid, "%s", show_percent(bar->parts[i]).text);
	}
	add_cell(grid, "%s",
		 sum->suspended_ns.known
			 ? show_percent(amounts[SUSPENDED_NS] / (double)duration_ns).text
			 : "-");
	add_cell(grid, "%s", queue_settings_name(&queue->used).text);
}

static void print_queues(const struct page *page, const struct digest *digest)
{
	static const struct column columns[] = {
		{ "queue", COLUMN_NAME },
		{ "packets", COLUMN_NUMBER },
		{ "", COLUMN_BAR },
		{ "busy poll", COLUMN_NUMBER },
		{ "softirq", COLUMN_NUMBER },
		{ "thread", COLUMN_NUMBER },
		{ "time suspended", COLUMN_NUMBER },
		{ "settings", COLUMN_REMARK },
		{ 0 },
	};
	struct grid grid = { columns };
	int64_t count = 0;

	hash_map_for_each(struct queue_total, queue, &traffic_of(digest)->queues.table)
		if (queue->ranked.weight && count++ < QUEUES_LISTED)
			add_queue_row(&grid, queue, digest->duration_ns);
	if (!count)
		return;
	page->heading("Packet delivery");
	page_grid(page, &grid);
	say_rest(page, count, QUEUES_LISTED, "with fewer packets");
	say_dropped(page, &traffic_of(digest)->queues, "queues", "packets");
}

static void print_episodes(const struct page *page, const struct digest *digest)
{
	struct titled_histogram items[HISTOGRAMS_DRAWN];
	size_t count = 0;

	hash_map_for_each(struct queue_total, queue, &traffic_of(digest)->queues.table)
		if (count < HISTOGRAMS_DRAWN && histogram_count(&queue->sum.durations))
			items[count++] = (struct titled_histogram){
				queue_name(&queue->sum.queue),
				format_text("ended: %s", activity_endings(&queue->sum).text),
				&queue->sum.durations,
			};
	if (!count)
		return;
	page->heading("Suspension episodes, by duration");
	page_histograms(page, &episode_durations, items, count);
}

void print_traffic(const struct page *page, const struct digest *digest)
{
	print_queues(page, digest);
	print_episodes(page, digest);
}

static void add_queue(struct json_object *item, const struct queue_total *queue)
{
	add_fields(item, &queue->sum.record);
	if (queue->sum.suspends.known)
		json_object_object_add(
			item, "durations",
			histogram_to_json(&episode_durations, &queue->sum.durations));
}

void add_queues_json(struct json_object *report, const struct digest *digest)
{
	struct json_object *list;

	if (!digest_saw(digest, "napi.polls"))
		return;
	list = json_add_list(report, "queues");
	hash_map_for_each(struct queue_total, queue, &traffic_of(digest)->queues.table)
		if (queue->ranked.weight && json_object_array_length(list) < NAMES_LISTED)
			add_queue(json_add_item(list), queue);
}
