// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/queues.h"

#include <inttypes.h>
#include <string.h>

#include "record/workload.h"

/* Pollers, and devices. */
#define MAX_REMEMBERED 8192
/* Past this many queues, one that goes is forgotten unless it was set up to suspend. */
#define MAX_UNTUNED 4096
#define MAX_QUEUES 8192

struct device_history {
	struct napi_settings *lost; /* of its latest instance to go while set up to suspend */
	struct napi_epoll *poller;
	int64_t latest_tuned_id;
};

static struct text512 device_key(const struct napi_settings *settings)
{
	return format_text("%" PRId64 " %" PRId64 " %s", settings->queue.net_ns.value,
			   settings->ifindex.value, settings->queue.interface);
}

static struct device_history *find_device(const struct queues *queues,
					  const struct napi_settings *settings)
{
	struct text512 key = device_key(settings);

	return hash_map_find(&queues->devices, key.text, strlen(key.text));
}

static struct device_history *get_device(struct queues *queues,
					 const struct napi_settings *settings)
{
	struct text512 key = device_key(settings);

	if (hash_map_size(&queues->devices) < MAX_REMEMBERED || find_device(queues, settings))
		return hash_map_get(&queues->devices, key.text, strlen(key.text),
				    sizeof(struct device_history), NULL);
	queues->overflowed = true;
	return NULL;
}

/* Ids only grow, so a lower one is a sibling that stayed, and a higher tuned one a repair. */
const struct napi_settings *queues_predecessor(const struct queues *queues,
					       const struct queue_history *history)
{
	const struct napi_settings *settings = history->current.settings;
	const struct device_history *device = find_device(queues, settings);

	if (!device || !device->lost || history->ever_tuned ||
	    (history->removed && !history->preferring) ||
	    settings->queue.napi_id.value <= device->lost->queue.napi_id.value ||
	    device->latest_tuned_id > device->lost->queue.napi_id.value)
		return NULL;
	return device->lost;
}

const struct napi_epoll *queues_device_poller(const struct queues *queues,
					      const struct napi_settings *settings)
{
	const struct device_history *device = find_device(queues, settings);

	return device ? device->poller : NULL;
}

bool queues_share_poller(const struct queues *queues, const struct queue_history *history)
{
	const struct napi_epoll *set = history->preferring;

	hash_map_for_each(struct queue_history, other, &queues->histories)
		if (set && other != history && !other->removed && other->preferring &&
		    other->preferring->process.pid.value == set->process.pid.value &&
		    other->preferring->fd.value == set->fd.value)
			return true;
	return false;
}

static void note_tuned(struct queues *queues, struct queue_history *history,
		       const struct napi_settings *settings)
{
	struct device_history *device = get_device(queues, settings);
	int64_t id = settings->queue.napi_id.value;

	history->ever_tuned = true;
	if (!device || id < device->latest_tuned_id)
		return;
	device->latest_tuned_id = id;
	if (settings->removed.value)
		record_keep(&device->lost, &settings->record);
}

static void note_preferring(struct queues *queues, struct queue_history *history,
			    const struct napi_epoll *set)
{
	int64_t key[] = { set->process.pid.value, set->process.started_ns.value };
	struct device_history *device =
		history ? get_device(queues, history->current.settings) : NULL;
	struct poller *poller = hash_map_find(&queues->pollers, key, sizeof(key));

	record_keep(&queues->preferring, &set->record);
	if (device)
		record_keep(&device->poller, &set->record);
	if (history && set->queues.value > 1)
		record_keep(&history->spanning, &set->record);
	if (!poller && hash_map_size(&queues->pollers) == MAX_REMEMBERED) {
		queues->overflowed |= set->sockets != NULL;
		return;
	}
	poller = hash_map_get(&queues->pollers, key, sizeof(key), sizeof(*poller), NULL);
	poller->has_queue |= set->queue.napi_id.known;
	if (set->sockets)
		record_keep(&poller->queueless, &set->record);
}

bool stretch_has_traffic(const struct stretch *stretch)
{
	const struct napi_activity *totals = stretch->totals;

	return totals->batches.value || totals->suspends.value ||
	       (stretch->settings->irq_suspend_timeout_ns.value &&
		activity_packets(totals) >= MIN_PACKETS_FOR_VERDICT);
}

struct finding *add_queue_finding(struct evaluation *evaluation, enum result result,
				  const struct queue *queue)
{
	struct finding *finding = add_finding(evaluation, result, "%s", queue_name(queue).text);

	if (queue->queue.known)
		key_finding(finding, "%s queue %" PRId64, queue->interface, queue->queue.value);
	else
		key_finding(finding, "%s", queue->interface);
	add_evidence_text(finding, "interface", queue->interface);
	return finding;
}

struct finding *add_set_finding(struct evaluation *evaluation, enum result result,
				const struct napi_epoll *set)
{
	struct finding *finding = add_finding(evaluation, result, "%s epoll fd %" PRId64,
					      process_name(&set->process).text, set->fd.value);

	key_finding(finding, "%s", workload_name(&set->process).text);
	add_evidence_text(finding, "workload", workload_name(&set->process).text);
	add_evidence(finding, "pid", set->process.pid);
	return finding;
}

/* Neither comes through the ring buffer, and the next scan makes up for a skipped program. */
int64_t lost_queue_state(const struct evaluation *evaluation)
{
	static const char *const signals[] = { "napi.instances", "napi.epoll_sets" };
	int64_t most = 0;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		int64_t lost = evaluation_lost(evaluation, signals[i]) -
			       evaluation_lost_to(evaluation, signals[i], "ring_full") -
			       evaluation_lost_to(evaluation, signals[i], "preempted");

		most = lost > most ? lost : most;
	}
	return most;
}

static void free_stretch(struct stretch *stretch)
{
	record_free(stretch->settings);
	record_free(stretch->totals);
	*stretch = (struct stretch){ 0 };
}

static bool same_settings(const struct napi_settings *a, const struct napi_settings *b)
{
	return a->defer_hard_irqs.value == b->defer_hard_irqs.value &&
	       a->gro_flush_timeout_ns.value == b->gro_flush_timeout_ns.value &&
	       a->irq_suspend_timeout_ns.value == b->irq_suspend_timeout_ns.value &&
	       same_text(a->threaded, b->threaded);
}

static void note_settings(struct queue_history *history, const struct napi_settings *settings)
{
	struct stretch *current = &history->current;

	if (current->settings && !same_settings(current->settings, settings)) {
		if (stretch_has_traffic(current)) {
			free_stretch(&history->earlier);
			history->earlier = *current;
			*current = (struct stretch){ 0 };
		}
		free_stretch(current);
	}
	record_keep(&current->settings, &settings->record);
	if (!current->totals)
		current->totals = record_copy(
			&(struct napi_activity){ .record.type = &napi_activity_type }.record);
	history->removed = settings->removed.value;
}

static void free_history(void *value)
{
	struct queue_history *history = value;

	free_stretch(&history->current);
	free_stretch(&history->earlier);
	record_free(history->preferring);
	record_free(history->indifferent);
	record_free(history->spanning);
}

void queues_observe(void *state, const struct record *record)
{
	struct queues *queues = state;
	const struct napi_settings *settings = RECORD_AS(napi_settings, record);
	const struct napi_activity *activity = RECORD_AS(napi_activity, record);
	const struct napi_epoll *set = RECORD_AS(napi_epoll, record);
	struct queue_history *history;
	struct num id;

	if (!settings && !activity && !set)
		return;
	id = record_number(record, "napi_id");
	if (settings && hash_map_size(&queues->histories) == MAX_QUEUES &&
	    !hash_map_find(&queues->histories, &id.value, sizeof(id.value))) {
		queues->overflowed = true;
		return;
	}
	if (settings) {
		history = hash_map_get(&queues->histories, &id.value, sizeof(id.value),
				       sizeof(*history), NULL);
		note_settings(history, settings);
		if (settings->irq_suspend_timeout_ns.value && settings->defer_hard_irqs.value &&
		    settings->gro_flush_timeout_ns.value)
			note_tuned(queues, history, settings);
		/* Containers' queues come and go by the thousand. */
		if (history->removed && !history->earlier.settings &&
		    !stretch_has_traffic(&history->current) &&
		    (activity_packets(history->current.totals) < MIN_PACKETS_FOR_VERDICT ||
		     hash_map_size(&queues->histories) > MAX_UNTUNED)) {
			queues->forgot_untuned |= activity_packets(history->current.totals) >=
						  MIN_PACKETS_FOR_VERDICT;
			free_history(history);
			hash_map_remove(&queues->histories, history);
		}
		return;
	}
	history = id.known ? hash_map_find(&queues->histories, &id.value, sizeof(id.value)) : NULL;
	if (set && set->prefer_busy_poll.value)
		note_preferring(queues, history, set);
	if (history && activity)
		record_accumulate(&history->current.totals->record, record);
	else if (history && set)
		record_keep(set->prefer_busy_poll.value ? &history->preferring
							: &history->indifferent,
			    record);
}

static void free_device(void *value)
{
	struct device_history *device = value;

	record_free(device->lost);
	record_free(device->poller);
}

void queues_release(void *state)
{
	struct queues *queues = state;

	hash_map_clear(&queues->pollers, record_free_at);
	hash_map_clear(&queues->devices, free_device);
	hash_map_clear(&queues->histories, free_history);
	record_free(queues->preferring);
}
