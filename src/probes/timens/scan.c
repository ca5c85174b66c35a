// SPDX-License-Identifier: GPL-2.0-only
/* Which processes are on which offsets, container by container. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/cgroups.h"
#include "host/clock.h"
#include "probes/maps.h"
#include "probes/timens/timens.h"

/* A process this young may be about to join the others. If it ends first, that is seen too. */
#define SETTLING_NS (2 * NSEC_PER_SEC)
/* The same when the run is over, and its user is waiting. */
#define LAST_SETTLING_NS (250 * NSEC_PER_MSEC)

struct offset_group {
	struct timens_member oldest;
	int64_t processes;
	bool in_scope, ended;
};

struct scanned_container {
	struct hash_map shares; /* by offsets */
	bool uses_namespace, in_scope, has_outside_cgroup;
};

/* Tells one set of offsets from another, whatever order they were met in. */
struct reported {
	uint64_t fingerprint;
	int64_t scan;
};

struct member_scan {
	struct probe_run *run;
	struct hash_map containers, namespaces;
	int64_t settled_before_ns;
	bool in_use, unsettled;
};

static void announce(struct member_scan *scan, const struct timens_member *member,
		     const struct timens *ns)
{
	struct timens_offsets record = { .time = namespace_of(ns), .cause = "present" };
	bool first;

	if (!ns->inum || ns->inum == INITIAL_TIME_NS)
		return;
	hash_map_get(&scan->namespaces, &ns->inum, sizeof(ns->inum), 0, &first);
	if (!first)
		return;
	record.for_children = NUM_IF(ns->inum != member->own.inum, true);
	record.process = probe_process(scan->run, &member->actor);
	probe_emit(scan->run, &timens_offsets_type, &record.record);
}

static struct offset_group *add_member(struct scanned_container *container,
				       const struct timens_member *member)
{
	struct offset_group *share =
		hash_map_get(&container->shares, &member->own, offsetof(struct timens, inum),
			     sizeof(*share), NULL);

	container->uses_namespace |= member->own.inum != INITIAL_TIME_NS;
	container->in_scope |= member->in_scope;
	container->has_outside_cgroup |= member->has_outside_cgroup;
	if (!share->processes || member->actor.started_ns < share->oldest.actor.started_ns)
		share->oldest = *member;
	share->in_scope |= member->in_scope;
	share->processes += (int64_t)member->processes;
	return share;
}

static void count_member(void *context, const void *item)
{
	const struct timens_member *member = item;
	struct member_scan *scan = context;
	struct timens_state *state = scan->run->state;

	if (member->is_self) {
		state->own = member->place;
		return;
	}
	if (member->in_scope && (state->scans == 1 || scan->run->restating)) {
		announce(scan, member, &member->own);
		announce(scan, member, &member->for_children);
	}
	scan->in_use |= member->own.inum != INITIAL_TIME_NS;
	if (!member->exempt)
		add_member(hash_map_get(&scan->containers, &member->place, sizeof(member->place),
					sizeof(struct scanned_container), NULL),
			   member);
}

static bool take_hidden_processes(void *scan, const void *key, const void *member)
{
	count_member(scan, member);
	return true;
}

/* From the heap, or NULL. */
static char *cgroup_of(struct probe_run *run, const struct scanned_container *container)
{
	hash_map_for_each(struct offset_group, share, &container->shares) {
		const struct timens_member *member = &share->oldest;
		char *cgroup = xstrdup(probe_placing_path(run, &member->actor));

		if (!cgroup)
			continue;
		for (__u32 i = 0; i < member->levels_below && strrchr(cgroup, '/') > cgroup; i++)
			*strrchr(cgroup, '/') = '\0';
		return cgroup;
	}
	return NULL;
}

static const struct timens_place *place_of(const struct scanned_container *container)
{
	return &((const struct offset_group *)hash_map_next(&container->shares, NULL))
			->oldest.place;
}

/* slowpath's group, or the one that started it in a pid namespace of its own. */
static bool is_own(const struct timens_state *state, const struct timens_place *place)
{
	return place->cgroup_id == state->own.cgroup_id &&
	       place->hierarchy == state->own.hierarchy &&
	       (place->pid_ns == state->own.pid_ns || place->pid_ns == INITIAL_PID_NS);
}

/*
 * The container's cgroup, from the heap; or NULL if it is no container. Login sessions and the like
 * hold unrelated processes, which may well differ.
 */
static char *identify(struct probe_run *run, const struct scanned_container *container)
{
	const struct timens_place *place = place_of(container);
	bool own = is_own(run->state, place);
	char *cgroup;

	if (!container->uses_namespace || !container->in_scope || container->has_outside_cgroup)
		return NULL;
	cgroup = cgroup_of(run, container);
	if (!cgroup) {
		/* Without its cgroup's name, a split cannot be told from a login session. */
		if (hash_map_size(&container->shares) > 1)
			probe_lose(run, "timens.members", "cgroup_unnamed", 1);
		return NULL;
	}
	if (cgroup_names_container(cgroup) ||
	    (!own && (place->pid_ns != INITIAL_PID_NS || !cgroup_is_shared(cgroup))))
		return cgroup;
	free(cgroup);
	return NULL;
}

static uint64_t fingerprint(const struct scanned_container *container)
{
	uint64_t sum = 0;

	hash_map_for_each(struct offset_group, share, &container->shares) {
		uint64_t mixed = 0;

		for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
			mixed = mixed * 0x9e3779b97f4a7c15 + share->oldest.own.offsets.ns[clock];
		mixed++;
		sum += (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9;
	}
	return sum;
}

static void emit_shares(struct probe_run *run, const struct scanned_container *container,
			const char *cgroup)
{
	hash_map_for_each(struct offset_group, share, &container->shares) {
		struct timens_members record = {
			.container = cgroup,
			.pid_ns = NUM(share->oldest.place.pid_ns),
			.census = NUM(((struct timens_state *)run->state)->scans),
			.time = namespace_of(&share->oldest.own),
			.processes = NUM(share->processes),
			.sets = NUM(hash_map_size(&container->shares)),
			.ended = NUM_IF(share->ended, true),
			.out_of_scope = NUM_IF(!share->in_scope, true),
			.process = probe_process(run, &share->oldest.actor),
		};

		probe_emit(run, &timens_members_type, &record.record);
	}
}

static void leave_out_young_processes(struct member_scan *scan, struct scanned_container *container)
{
	const struct offset_group *oldest = hash_map_next(&container->shares, NULL);

	hash_map_for_each(struct offset_group, share, &container->shares)
		if (share->oldest.actor.started_ns < oldest->oldest.actor.started_ns)
			oldest = share;
	hash_map_for_each(struct offset_group, share, &container->shares) {
		if (share == oldest ||
		    (int64_t)share->oldest.actor.started_ns < scan->settled_before_ns)
			continue;
		hash_map_remove(&container->shares, share);
		scan->unsettled = true;
	}
}

static void report_container(struct member_scan *scan, struct scanned_container *container)
{
	struct timens_state *state = scan->run->state;
	char *cgroup = identify(scan->run, container);
	struct reported *reported;
	bool fresh;

	if (!cgroup)
		return;
	leave_out_young_processes(scan, container);
	reported = hash_map_get(&state->containers, place_of(container),
				sizeof(struct timens_place), sizeof(*reported), &fresh);
	reported->scan = state->scans;
	if (fresh || reported->fingerprint != fingerprint(container))
		emit_shares(scan->run, container, cgroup);
	reported->fingerprint = fingerprint(container);
	free(cgroup);
}

static void free_container(void *container)
{
	hash_map_clear(&((struct scanned_container *)container)->shares, NULL);
}

/* Returns whether every process that differs from its container was old enough to judge. */
static bool run_scan(struct probe_run *run, int64_t settling_ns)
{
	struct timens_state *state = run->state;
	struct member_scan scan = {
		.run = run,
		.settled_before_ns = host_clock_ns(CLOCK_BOOTTIME) - settling_ns,
	};

	if (!probe_mechanism(run, TIMENS_MEMBERS))
		return true;
	state->scans++;
	probe_fail(run, run_iterator(run->bpf, "timens_scan", sizeof(struct timens_member),
				     count_member, &scan));
	if (state->own.pid_ns != INITIAL_PID_NS)
		probe_fail(run,
			   map_for_each(run->bpf, "timens_outside", take_hidden_processes, &scan));
	state->in_use = scan.in_use;
	hash_map_for_each(struct scanned_container, container, &scan.containers)
		report_container(&scan, container);
	hash_map_for_each(struct reported, reported, &state->containers)
		if (reported->scan != state->scans)
			hash_map_remove(&state->containers, reported);
	hash_map_clear(&scan.containers, free_container);
	hash_map_clear(&scan.namespaces, NULL);
	return !scan.unsettled;
}

void timens_run_scan(struct probe_run *run)
{
	if (!run_scan(run, SETTLING_NS))
		probe_after(run, SETTLING_NS, timens_run_scan);
}

void timens_run_last_scan(struct probe_run *run)
{
	if (run_scan(run, LAST_SETTLING_NS))
		return;
	usleep(LAST_SETTLING_NS / NSEC_PER_USEC);
	run_scan(run, LAST_SETTLING_NS);
	probe_drain_events(run);
}

void timens_report_mismatch(struct probe_run *run, const struct timens_mismatch_event *event)
{
	struct timens_state *state = run->state;
	struct scanned_container container = { 0 };
	char *cgroup;

	state->mismatches_reported = true;
	add_member(&container, &event->oldest);
	add_member(&container, &event->ended)->ended = true;
	cgroup = identify(run, &container);
	if (cgroup) {
		state->scans++;
		emit_shares(run, &container, cgroup);
	}
	free(cgroup);
	free_container(&container);
}

void timens_release(struct probe_run *run)
{
	struct timens_state *state = run->state;

	hash_map_clear(&state->containers, NULL);
}
