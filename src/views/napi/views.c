// SPDX-License-Identifier: GPL-2.0-only
#include "views/napi/views.h"

#define MAX_QUEUES 4096

static void init(void *totals, struct digest *digest)
{
	traffic_init(totals, MAX_QUEUES);
}

static bool add(void *totals, struct digest *digest, const struct record *record)
{
	const struct napi_activity *activity = RECORD_AS(napi_activity, record);
	const struct loss *loss = RECORD_AS(loss, record);
	struct queue_total *total = traffic_add(totals, record);
	struct traffic *traffic = totals;

	if (activity && digest->with_series)
		queue_add_series(total, digest->header, activity);
	if (loss) {
		add_lost(&traffic->lost_polls, loss, "napi.polls");
		add_lost(&traffic->lost_episodes, loss, "napi.suspension");
	}
	return activity || record->type == &napi_settings_type ||
	       record->type == &napi_suspend_type || record->type == &napi_resume_type;
}

static void finish(void *totals, struct digest *digest)
{
	ranking_sort(&((struct traffic *)totals)->queues);
}

const struct subject_views napi_views = {
	.totals_size = sizeof(struct traffic),
	.init = init,
	.add = add,
	.finish = finish,
	.release = traffic_release,
	.print_lanes = print_queue_lanes,
	.print_sections = print_traffic,
	.sections_first = true,
	.add_json = add_queues_json,
	.tracks = &napi_tracks,
	.compare = compare_traffic,
	.measures = (const struct measure *const[]){ &busy_poll_measure, &timeouts_measure, NULL },
	.signals = (const char *const[]){ "napi.polls", "napi.suspension", NULL },
	.add_panes = add_queue_pane,
};

const struct traffic *traffic_of(const struct digest *digest)
{
	return digest_totals(digest, &napi_views);
}
