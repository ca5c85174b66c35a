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
	struct hash_map napi_ids;
	unsigned int kinds; /* a bit for each enum epoll_item_kind */
};

/* What only a scan finds. Zeroed for a set that is in order. */
struct set_problems {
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
	const struct followed_set *followed =
		hash_map_find(&state->followed_sets, SET_IDENTITY(set));

	return followed && memcmp(&followed->set, set, sizeof(*set)) != 0;
}

static uint64_t version_of(struct napi_state *state, const struct epoll_set *set)
{
	struct followed_set *followed;

	if (hash_map_size(&state->followed_sets) > MAX_FOLLOWED_SETS)
		hash_map_remove(&state->followed_sets, hash_map_next(&state->followed_sets, NULL));
	followed = hash_map_get(&state->followed_sets, SET_IDENTITY(set), sizeof(*followed), NULL);
	if (!followed->version || has_changed(state, set))
		*followed = (struct followed_set){ *set, ++state->set_versions };
	return followed->version;
}

static void report_set(struct probe_run *run, struct instance *instance,
		       const struct epoll_set *set, struct set_problems problems)
{
	struct napi_state *state = run->state;
	struct {
		uint64_t version;
		struct set_problems problems;
	} key = { version_of(state, set), problems };
	struct hash_map *reported = instance ? &instance->sets : &state->unbound_sets;
	struct napi_epoll record = {
		.process = probe_process(run, &set->actor),
		.fd = NUM_IF(set->fd >= 0, set->fd),
		.prefer_busy_poll = NUM(set->prefer_busy_poll),
		.busy_poll_usecs = NUM_IF(set->known, set->busy_poll_usecs),
		.busy_poll_budget = NUM_IF(set->known, set->busy_poll_budget),
		.queues = NUM_IF(problems.queues, problems.queues),
		.sockets = problems.sockets,
	};
	bool fresh;

	if (hash_map_size(reported) > MAX_REMEMBERED_SETS)
		hash_map_clear(reported, NULL);
	hash_map_get(reported, &key, sizeof(key), 0, &fresh);
	if (instance)
		record.queue = queue_of(&instance->identity);
	if (fresh)
		probe_emit(run, &napi_epoll_type, &record.record);
}

void napi_report_set(struct probe_run *run, struct instance *instance, const struct epoll_set *set)
{
	report_set(run, instance, set, (struct set_problems){ 0 });
}

void napi_forget_sets(struct probe_run *run)
{
	struct napi_state *state = run->state;

	hash_map_for_each(struct instance, instance, &state->instances)
		hash_map_clear(&instance->sets, NULL);
	hash_map_clear(&state->unbound_sets, NULL);
	state->wants_epoll_scan = true;
	/* This stands for the scan that would have come next. */
	state->epoll_scan_due_ns = 0;
}

static bool has(const struct seen_set *seen, enum epoll_item_kind what)
{
	return seen->kinds & 1U << what;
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

static void note_item(void *sets, const void *item)
{
	const struct epoll_scan_item *found = item;
	struct seen_set *seen =
		hash_map_get(sets, &found->set_id, sizeof(found->set_id), sizeof(*seen), NULL);
	__u32 napi_id = found->napi_id;

	seen->kinds |= 1U << found->what;
	if (found->what == SOCKET_ON_QUEUE)
		*(__u32 *)hash_map_get(&seen->napi_ids, &napi_id, sizeof(napi_id), sizeof(napi_id),
				       NULL) = napi_id;
	else if (found->what == EPOLL_SET_ITSELF && !seen->set.known)
		seen->set = found->set;
}

static void free_seen_set(void *seen)
{
	hash_map_clear(&((struct seen_set *)seen)->napi_ids, NULL);
}

void napi_run_epoll_scan(struct probe_run *run)
{
	struct napi_state *state = run->state;
	struct hash_map sets = { 0 };

	if (!probe_mechanism(run, NAPI_EPOLL_SETS))
		return;
	probe_fail(run, run_iterator(run->bpf, "napi_epoll_scan", sizeof(struct epoll_scan_item),
				     note_item, &sets));
	hash_map_for_each(struct seen_set, seen, &sets) {
		bool prefers = seen->set.prefer_busy_poll;
		bool wanted = prefers || seen->set.busy_poll_usecs || seen->set.busy_poll_budget ||
			      has_changed(state, &seen->set);
		size_t queues = hash_map_size(&seen->napi_ids);

		if (wanted && !queues)
			report_set(run, NULL, &seen->set,
				   (struct set_problems){ .sockets = prefers ? why_no_queue(seen)
									     : NULL });
		hash_map_for_each(__u32, napi_id, &seen->napi_ids) {
			struct instance *instance =
				hash_map_find(&state->instances, napi_id, sizeof(*napi_id));

			if (instance && seen->set.known &&
			    (wanted || instance->config.irq_suspend_timeout_ns ||
			     instance->config.defer_hard_irqs))
				report_set(
					run, instance, &seen->set,
					(struct set_problems){ .queues = queues > 1 ? queues : 0 });
		}
	}
	hash_map_clear(&sets, free_seen_set);
}
