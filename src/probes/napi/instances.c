// SPDX-License-Identifier: GPL-2.0-only
/* Turns each NAPI instance's running totals into an interval's records. */
#include <string.h>

#include "host/clock.h"
#include "probes/maps.h"
#include "probes/napi/napi.h"
#include "probes/session.h"
#include "record/types/promise.h"

#define SCANS_WITH_READER 2
#define SCANS_WITHOUT_READER 16

struct queue queue_of(const struct napi_identity *identity)
{
	return (struct queue){
		.interface = identity->interface,
		.napi_id = NUM(identity->napi_id),
		.net_ns = NUM(identity->net_ns),
		.queue = NUM_IF(identity->queue >= 0, identity->queue),
	};
}

static void emit_settings(struct probe_run *run, const struct instance *instance, bool removed)
{
	static const char *const threading[] = { "off", "on", "busy_poll" };
	const struct napi_config *config = &instance->config;
	struct napi_settings record = {
		.queue = queue_of(&instance->identity),
		.ifindex = NUM(instance->identity.ifindex),
		.irq = NUM_IF(instance->identity.irq > 0, instance->identity.irq),
		.defer_hard_irqs = NUM(config->defer_hard_irqs),
		.gro_flush_timeout_ns = NUM(config->gro_flush_timeout_ns),
		.irq_suspend_timeout_ns = NUM_IF(!run->signals[NAPI_SUSPENSION].absent,
						 config->irq_suspend_timeout_ns),
		.threaded = NAME_FROM(threading, config->threading),
		.removed = NUM_IF(removed, true),
	};

	probe_emit(run, &napi_settings_type, &record.record);
}

static void announce(struct probe_run *run, struct instance *instance,
		     const struct napi_identity *identity, const struct napi_config *config)
{
	if (instance->announced && !memcmp(&instance->identity, identity, sizeof(*identity)) &&
	    !memcmp(&instance->config, config, sizeof(*config)))
		return;
	instance->identity = *identity;
	instance->config = *config;
	instance->announced = true;
	emit_settings(run, instance, false);
}

/* Move the reported totals up to the entry's, and return by how much. */
static struct napi_counts advance(struct napi_counts *reported, const struct napi_entry *entry)
{
	struct napi_counts now = entry->counts, delta = { 0 };
	__u64 *to = (__u64 *)&now, *from = (__u64 *)reported, *by = (__u64 *)&delta;
	__u64 now_ns = host_clock_ns(CLOCK_MONOTONIC);

	/* An open episode's time belongs to the intervals that it passes through. */
	if (entry->episode.began_ns && now_ns > entry->episode.began_ns)
		now.episodes.suspended_ns += now_ns - entry->episode.began_ns;
	for (size_t i = 0; i < sizeof(now) / sizeof(*to); i++) {
		by[i] = to[i] > from[i] ? to[i] - from[i] : 0;
		from[i] += by[i];
	}
	return delta;
}

static struct num take_peak(struct batch_peak *reported, const struct batch_peak *peak)
{
	bool fresh = memcmp(reported, peak, sizeof(*peak)) != 0;

	*reported = *peak;
	return NUM_IF(fresh, peak->ns);
}

static void emit_activity(struct probe_run *run, const struct instance *instance,
			  const struct napi_counts *counts, struct num longest_batch_ns)
{
	const struct episode_counts *episodes = &counts->episodes;
	struct napi_activity record = {
		.queue = queue_of(&instance->identity),
		.packets_busy_poll = NUM(counts->packets[POLLED_BY_BUSY_LOOP]),
		.packets_softirq = NUM(counts->packets[POLLED_BY_SOFTIRQ]),
		.packets_thread = NUM(counts->packets[POLLED_BY_THREAD]),
		.polls_busy = NUM(counts->polls[POLLED_BY_BUSY_LOOP]),
		.polls_softirq = NUM(counts->polls[POLLED_BY_SOFTIRQ]),
		.polls_thread = NUM(counts->polls[POLLED_BY_THREAD]),
		.batches = NUM_IF(probe_mechanism(run, NAPI_BATCHES), counts->batches),
		.longest_batch_ns = longest_batch_ns,
		.transitions_left_out =
			NUM_IF(run->options->transitions, counts->transitions_left_out),
	};

	if (probe_mechanism(run, NAPI_SUSPENSION)) {
		record.suspends = NUM(episodes->begun);
		record.resumes_idle = NUM(episodes->ended[ENDED_IDLE]);
		record.resumes_close = NUM(episodes->ended[ENDED_CLOSE]);
		record.resumes_timeout = NUM(episodes->ended[ENDED_TIMEOUT]);
		record.resumes_deferral = NUM(episodes->ended[ENDED_DEFERRAL]);
		record.resumes_disabled = NUM(episodes->ended[ENDED_DISABLED]);
		record.suspended_ns = NUM(episodes->suspended_ns);
		record.durations.known = true;
		for (size_t i = 0; i < DURATION_BUCKETS; i++)
			record.durations.counts[i] = (int64_t)episodes->durations[i];
	}
	probe_emit(run, &napi_activity_type, &record.record);
}

static void emit_promises(struct probe_run *run, const struct instance *instance,
			  const struct promise_counts *counts)
{
	/* Stock tracepoints infer a resumption from its poll, so they cannot miss the poll. */
	bool sees_resumes = probe_mechanism(run, NAPI_SUSPENSION) != BY_TRACEPOINT;
	struct napi_promises record = {
		.queue = queue_of(&instance->identity),
		.holds_kept = NUM(counts->holds_kept),
		.holds_broken = NUM(counts->holds_broken),
		.resumes_prompt = NUM_IF(sees_resumes, counts->resumes_prompt),
		.resumes_late = NUM_IF(sees_resumes, counts->resumes_late),
		.timers_bounded = NUM(counts->timers_bounded),
		.timers_overlong = NUM(counts->timers_overlong),
		.timeouts_delayed = NUM(counts->timeouts_delayed),
	};

	probe_emit(run, &napi_promises_type, &record.record);
}

static void free_instance(void *instance)
{
	hash_map_clear(&((struct instance *)instance)->sets, NULL);
}

static bool report_entry(void *context, const void *key, const void *value)
{
	static const struct napi_counts nothing;
	const struct napi_entry *entry = value;
	struct probe_run *run = context;
	struct napi_state *state = run->state;
	const struct napi_data *data = run->data;
	struct instance *instance;
	struct napi_counts delta;
	bool received;

	/* Still being filled in. */
	if (!entry->identity.napi_id)
		return false;
	instance = hash_map_get(&state->instances, key, sizeof(__u32), sizeof(*instance), NULL);
	delta = advance(&instance->counts, entry);
	received = memcmp(delta.packets, nothing.packets, sizeof(delta.packets)) != 0;
	if (received || delta.batches)
		announce(run, instance, &entry->identity, &entry->used_config);
	else if (!instance->announced)
		announce(run, instance, &entry->identity, &entry->config);
	if (delta.batches)
		napi_report_set(run, instance, &entry->poller);
	if (memcmp(&delta, &nothing, sizeof(delta)) != 0)
		emit_activity(run, instance, &delta,
			      take_peak(&instance->batch_peak, &entry->batch_peak));
	if (memcmp(&delta.promises, &nothing.promises, sizeof(delta.promises)) != 0)
		emit_promises(run, instance, &delta.promises);
	announce(run, instance, &entry->identity, &entry->config);
	/* Traffic has begun, so look at once for who reads it; but do not go on looking. */
	if (received && entry->config.irq_suspend_timeout_ns &&
	    instance->scans_asked <
		    (hash_map_size(&instance->sets) ? SCANS_WITH_READER : SCANS_WITHOUT_READER)) {
		instance->scans_asked++;
		state->wants_epoll_scan = true;
	}
	if (!state->scan_whole || entry->scan == data->scan)
		return false;
	emit_settings(run, instance, true);
	free_instance(instance);
	hash_map_remove(&state->instances, instance);
	return true;
}

void napi_report_instances(struct probe_run *run)
{
	probe_fail(run, map_for_each(run->bpf, "napi_instances", report_entry, run));
}

void napi_free_instances(struct napi_state *state)
{
	hash_map_clear(&state->instances, free_instance);
}
