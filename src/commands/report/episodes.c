// SPDX-License-Identifier: GPL-2.0-only
/* Histograms of how long suspension episodes lasted. */
#include "commands/report/sections.h"
#include "views/page/histograms.h"

#define HISTOGRAMS_DRAWN 8

void print_episodes(const struct page *page, const struct digest *digest)
{
	struct titled_histogram items[HISTOGRAMS_DRAWN];
	size_t count = 0;

	hash_map_for_each(struct queue_total, queue, &digest->queues.table)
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
