// SPDX-License-Identifier: GPL-2.0-only
/* The epoll sets that bear on IRQ suspension. */
#include <string.h>

#include "probes/maps.h"
#include "probes/napi/napi.h"

/* Bounds memory on a host whose servers come and go. A set may then be reported again. */
#define MAX_REMEMBERED_SETS 256
#define MAX_FOLLOWED_SETS 16384

struct seen_set {
	struct epoll_set set;
	struct table napi_ids;
	unsigned int sighted; /* a bit for each enum sighted */
};

/* What only a census finds. Zeroed for a set that is in order. */
struct oddities {
	const char *sockets;
	size_t queues;
};

/* A set as last reported, on whichever queue. Each change makes a new version. */
struct followed_set {
	struct epoll_set set;
	uint64_t version;
};

#define SET_IDENTITY(set) \
	(__u64[]){ (set)->actor.pid, (set)->actor.started_ns, (set)->fd }, 3 * sizeof(__u64)

static bool has_changed(const struct napi_state *state, const struct epoll_set *set)
{
	const struct followed_set *followed = table_find(&state->followed_sets, SET_IDENTITY(set));

	return followed && memcmp(&followed->set, set, sizeof(*set)) != 0;
}

static uint64_t version_of(struct napi_state *state, const struct epoll_set *set)
{
	struct followed_set *followed;

	if (table_size(&state->followed_sets) > MAX_FOLLOWED_SETS)
		table_remove(&state->followed_sets, table_next(&state->followed_sets, NULL));
	followed = table_get(&state->followed_sets, SET_IDENTITY(set), sizeof(*followed), NULL);
	if (!followed->version || has_changed(state, set))
		*followed = (struct followed_set){ *set, ++state->set_versions };
	return followed->version;
}

static void report_set(struct probe_run *run, struct instance *instance,
		       const struct epoll_set *set, struct oddities oddities)
{
	struct napi_state *state = run->state;
	struct {
		uint64_t version;
		struct oddities oddities;
	} key = { version_of(state, set), oddities };
	struct table *reported = instance ? &instance->sets : &state->unbound_sets;
	struct napi_epoll record = {
		.process = probe_process(run, &set->actor),
		.fd = NUM_IF(set->fd >= 0, set->fd),
		.prefer_busy_poll = NUM(set->prefer_busy_poll),
		.busy_poll_usecs = NUM_IF(set->known, set->busy_poll_usecs),
		.busy_poll_budget = NUM_IF(set->known, set->busy_poll_budget),
		.queues = NUM_IF(oddities.queues, oddities.queues),
		.sockets = oddities.sockets,
	};
	bool fresh;

	if (table_size(reported) > MAX_REMEMBERED_SETS)
		table_clear(reported, NULL);
	table_get(reported, &key, sizeof(key), 0, &fresh);
	if (instance)
		record.queue = queue_of(&instance->identity);
	if (fresh)
		probe_emit(run, &napi_epoll_type, &record.record);
}

void napi_report_set(struct probe_run *run, struct instance *instance, const struct epoll_set *set)
{
	report_set(run, instance, set, (struct oddities){ 0 });
}

void napi_forget_sets(struct probe_run *run)
{
	struct napi_state *state = run->state;

	table_for_each(struct instance, instance, &state->instances)
		table_clear(&instance->sets, NULL);
	table_clear(&state->unbound_sets, NULL);
	state->wants_epoll_census = true;
	/* This stands for the census that would have come next. */
	state->epoll_census_due_ns = 0;
}

static bool has(const struct seen_set *seen, enum sighted what)
{
	return seen->sighted & 1U << what;
}

/* NULL if a socket may yet receive from a queue, as at an idle server. */
static const char *why_no_queue(const struct seen_set *seen)
{
	if (has(seen, SOCKET_SILENT))
		return NULL;
	if (has(seen, SOCKET_WITHOUT_NAPI))
		return "no_napi";
	if (has(seen, SOCKET_ON_LOOPBACK) ||
	    (has(seen, LISTENER_ON_LOOPBACK) && !has(seen, LISTENER)))
		return "loopback";
	return NULL;
}

static void note_sighting(void *sets, const void *item)
{
	const struct epoll_sighting *sighting = item;
	struct seen_set *seen =
		table_get(sets, &sighting->set_id, sizeof(sighting->set_id), sizeof(*seen), NULL);
	__u32 napi_id = sighting->napi_id;

	seen->sighted |= 1U << sighting->what;
	if (sighting->what == SOCKET_ON_QUEUE)
		*(__u32 *)table_get(&seen->napi_ids, &napi_id, sizeof(napi_id), sizeof(napi_id),
				    NULL) = napi_id;
	else if (sighting->what == SIGHTED_SET && !seen->set.known)
		seen->set = sighting->set;
}

static void free_seen_set(void *seen)
{
	table_clear(&((struct seen_set *)seen)->napi_ids, NULL);
}

void napi_take_epoll_census(struct probe_run *run)
{
	struct napi_state *state = run->state;
	struct table sets = { 0 };

	if (!probe_mechanism(run, NAPI_EPOLL_SETS))
		return;
	probe_fail(run, run_iterator(run->bpf, "napi_epoll_census", sizeof(struct epoll_sighting),
				     note_sighting, &sets));
	table_for_each(struct seen_set, seen, &sets) {
		bool prefers = seen->set.prefer_busy_poll;
		bool wanted = prefers || seen->set.busy_poll_usecs || seen->set.busy_poll_budget ||
			      has_changed(state, &seen->set);
		size_t queues = table_size(&seen->napi_ids);

		if (wanted && !queues)
			report_set(run, NULL, &seen->set,
				   (struct oddities){ .sockets = prefers ? why_no_queue(seen)
									 : NULL });
		table_for_each(__u32, napi_id, &seen->napi_ids) {
			struct instance *instance =
				table_find(&state->instances, napi_id, sizeof(*napi_id));

			if (instance && seen->set.known &&
			    (wanted || instance->config.irq_suspend_timeout_ns ||
			     instance->config.defer_hard_irqs))
				report_set(run, instance, &seen->set,
					   (struct oddities){ .queues = queues > 1 ? queues : 0 });
		}
	}
	table_clear(&sets, free_seen_set);
}
