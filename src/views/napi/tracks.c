// SPDX-License-Identifier: GPL-2.0-only
/* Each queue in a Perfetto trace: its episodes, with counters below them. */
#include "views/napi/views.h"
#include "views/perfetto/trace.h"

/* Of those that exist at one time. */
#define MAX_QUEUES 16384

struct queue_tracks {
	uint64_t episodes;
	struct counters counters;
	int64_t resumed_ns;
};

struct queue_track_set {
	struct hash_map queues;
	bool left_out;
};

static struct queue_tracks *find_tracks(const struct queue_track_set *set,
					const struct queue *queue)
{
	return hash_map_find(&set->queues, &queue->napi_id.value, sizeof(queue->napi_id.value));
}

/* Returns NULL past the limit. */
static struct queue_tracks *tracks_of(struct trace *trace, struct queue_track_set *set,
				      const struct queue *queue)
{
	struct queue_tracks *tracks = find_tracks(set, queue);
	uint64_t id;

	if (tracks)
		return tracks;
	if (hash_map_size(&set->queues) == MAX_QUEUES) {
		set->left_out = true;
		return NULL;
	}
	tracks = hash_map_get(&set->queues, &queue->napi_id.value, sizeof(queue->napi_id.value),
			      sizeof(*tracks), NULL);
	tracks->episodes = id = add_track(trace, 0, queue_name(queue).text, NULL);
	tracks->counters.first = add_track(trace, id, "by busy poll", "packets/s");
	add_track(trace, id, "by softirq", "packets/s");
	add_track(trace, id, "by NAPI thread", "packets/s");
	/* For the time suspended, which not every kernel shows. */
	trace->last_id++;
	tracks->counters.share_of_time[SUSPENDED_NS] = true;
	return tracks;
}

static void note_activity(struct trace *trace, struct queue_track_set *set,
			  const struct napi_activity *activity)
{
	struct queue_tracks *tracks = tracks_of(trace, set, &activity->queue);
	double amounts[QUEUE_SERIES];

	if (!tracks)
		return;
	if (!tracks->counters.count && activity->suspended_ns.known)
		write_track(tracks->counters.first + SUSPENDED_NS, tracks->episodes,
			    "time suspended", "%");
	if (!tracks->counters.count)
		tracks->counters.count = activity->suspended_ns.known ? QUEUE_SERIES : SUSPENDED_NS;
	activity_amounts(activity, amounts);
	counters_add(trace, &tracks->counters, &activity->record, amounts);
}

/* An episode's end tells when it began. Slices of one track must not overlap. */
static void note_episode(struct trace *trace, struct queue_track_set *set,
			 const struct napi_resume *resume)
{
	struct queue_tracks *tracks = tracks_of(trace, set, &resume->queue);
	int64_t end_ns = resume->record.time_ns;
	int64_t begin_ns = end_ns - magnitude(resume->duration_ns.value);

	if (!tracks || end_ns < tracks->resumed_ns)
		return;
	write_event(tracks->episodes, SLICE_BEGIN,
		    begin_ns > tracks->resumed_ns ? begin_ns : tracks->resumed_ns,
		    format_text("suspended until %s", resume->reason).text, NULL);
	write_event(tracks->episodes, SLICE_END, end_ns, NULL, NULL);
	tracks->resumed_ns = end_ns;
}

static void close_queue(struct trace *trace, struct queue_track_set *set,
			struct queue_tracks *tracks)
{
	counters_close(trace, &tracks->counters);
	hash_map_remove(&set->queues, tracks);
}

static bool take(struct trace *trace, void *set, const struct record *record)
{
	const struct napi_activity *activity = RECORD_AS(napi_activity, record);
	const struct napi_settings *settings = RECORD_AS(napi_settings, record);
	const struct napi_resume *resume = RECORD_AS(napi_resume, record);
	struct queue_tracks *tracks = settings ? find_tracks(set, &settings->queue) : NULL;

	if (activity)
		note_activity(trace, set, activity);
	if (resume)
		note_episode(trace, set, resume);
	if (tracks && settings->removed.value)
		close_queue(trace, set, tracks);
	return activity || resume || record->type == &napi_suspend_type;
}

static void finish(struct trace *trace, void *state, const struct digest *digest)
{
	struct queue_track_set *set = state;

	hash_map_for_each(struct queue_tracks, tracks, &set->queues)
		close_queue(trace, set, tracks);
	if (set->left_out)
		log_warning("%s has over %s queues at once; the later ones have no tracks",
			    digest->path, show_count(MAX_QUEUES).text);
}

static void release(void *set)
{
	hash_map_clear(&((struct queue_track_set *)set)->queues, NULL);
}

const struct track_ops napi_tracks = { sizeof(struct queue_track_set), take, finish, release };
