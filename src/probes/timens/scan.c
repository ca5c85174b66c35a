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

struct share {
	struct timens_member oldest;
	int64_t processes;
	bool in_scope, ended;
};

struct container {
	struct table shares; /* by offsets */
	bool uses_namespace, in_scope, visited;
};

/* Tells one set of offsets from another, whatever order they were met in. */
struct reported {
	uint64_t fingerprint;
	int64_t census;
};

struct census {
	struct probe_run *run;
	struct table containers, namespaces;
	int64_t settled_before_ns;
	bool in_use, unsettled;
};

static void announce(struct census *census, const struct timens_member *member,
		     const struct timens *ns)
{
	struct timens_offsets record = { .time = namespace_of(ns), .cause = "present" };
	bool first;

	if (!ns->inum || ns->inum == INITIAL_TIME_NS)
		return;
	table_get(&census->namespaces, &ns->inum, sizeof(ns->inum), 0, &first);
	if (!first)
		return;
	record.for_children = NUM_IF(ns->inum != member->own.inum, true);
	record.process = probe_process(census->run, &member->actor);
	probe_emit(census->run, &timens_offsets_type, &record.record);
}

static struct share *add_member(struct container *container, const struct timens_member *member)
{
	struct share *share = table_get(&container->shares, &member->own,
					offsetof(struct timens, inum), sizeof(*share), NULL);

	container->uses_namespace |= member->own.inum != INITIAL_TIME_NS;
	container->in_scope |= member->in_scope;
	container->visited |= member->is_visitor;
	if (!share->processes || member->actor.started_ns < share->oldest.actor.started_ns)
		share->oldest = *member;
	share->in_scope |= member->in_scope;
	share->processes += (int64_t)member->processes;
	return share;
}

static void count_member(void *context, const void *item)
{
	const struct timens_member *member = item;
	struct census *census = context;
	struct timens_state *state = census->run->state;

	if (member->is_self) {
		state->own = member->place;
		return;
	}
	if (member->in_scope && (state->censuses == 1 || census->run->restating)) {
		announce(census, member, &member->own);
		announce(census, member, &member->for_children);
	}
	census->in_use |= member->own.inum != INITIAL_TIME_NS;
	if (!member->stands_apart)
		add_member(table_get(&census->containers, &member->place, sizeof(member->place),
				     sizeof(struct container), NULL),
			   member);
}

static bool take_outsiders(void *census, const void *key, const void *member)
{
	count_member(census, member);
	return true;
}

/* From the heap, or NULL. */
static char *cgroup_of(struct probe_run *run, const struct container *container)
{
	table_for_each(struct share, share, &container->shares) {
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

static const struct timens_place *place_of(const struct container *container)
{
	return &((const struct share *)table_next(&container->shares, NULL))->oldest.place;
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
static char *identify(struct probe_run *run, const struct container *container)
{
	const struct timens_place *place = place_of(container);
	bool own = is_own(run->state, place);
	char *cgroup;

	if (!container->uses_namespace || !container->in_scope || container->visited)
		return NULL;
	cgroup = cgroup_of(run, container);
	if (!cgroup) {
		/* Without its cgroup's name, a split cannot be told from a login session. */
		if (table_size(&container->shares) > 1)
			probe_lose(run, "timens.members", "cgroup_unnamed", 1);
		return NULL;
	}
	if (cgroup_names_container(cgroup) ||
	    (!own && (place->pid_ns != INITIAL_PID_NS || !cgroup_is_shared(cgroup))))
		return cgroup;
	free(cgroup);
	return NULL;
}

static uint64_t fingerprint(const struct container *container)
{
	uint64_t sum = 0;

	table_for_each(struct share, share, &container->shares) {
		uint64_t mixed = (uint64_t)share->oldest.own.monotonic_ns * 0x9e3779b97f4a7c15 +
				 share->oldest.own.boottime_ns + 1;

		sum += (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9;
	}
	return sum;
}

static void emit_shares(struct probe_run *run, const struct container *container,
			const char *cgroup)
{
	table_for_each(struct share, share, &container->shares) {
		struct timens_members record = {
			.container = cgroup,
			.pid_ns = NUM(share->oldest.place.pid_ns),
			.census = NUM(((struct timens_state *)run->state)->censuses),
			.time = namespace_of(&share->oldest.own),
			.processes = NUM(share->processes),
			.sets = NUM(table_size(&container->shares)),
			.ended = NUM_IF(share->ended, true),
			.out_of_scope = NUM_IF(!share->in_scope, true),
			.process = probe_process(run, &share->oldest.actor),
		};

		probe_emit(run, &timens_members_type, &record.record);
	}
}

static void leave_out_newcomers(struct census *census, struct container *container)
{
	const struct share *eldest = table_next(&container->shares, NULL);

	table_for_each(struct share, share, &container->shares)
		if (share->oldest.actor.started_ns < eldest->oldest.actor.started_ns)
			eldest = share;
	table_for_each(struct share, share, &container->shares) {
		if (share == eldest ||
		    (int64_t)share->oldest.actor.started_ns < census->settled_before_ns)
			continue;
		table_remove(&container->shares, share);
		census->unsettled = true;
	}
}

static void report_container(struct census *census, struct container *container)
{
	struct timens_state *state = census->run->state;
	char *cgroup = identify(census->run, container);
	struct reported *reported;
	bool fresh;

	if (!cgroup)
		return;
	leave_out_newcomers(census, container);
	reported = table_get(&state->containers, place_of(container), sizeof(struct timens_place),
			     sizeof(*reported), &fresh);
	reported->census = state->censuses;
	if (fresh || reported->fingerprint != fingerprint(container))
		emit_shares(census->run, container, cgroup);
	reported->fingerprint = fingerprint(container);
	free(cgroup);
}

static void free_container(void *container)
{
	table_clear(&((struct container *)container)->shares, NULL);
}

/* Returns whether every process that differs from its container was old enough to judge. */
static bool take_census(struct probe_run *run, int64_t settling_ns)
{
	struct timens_state *state = run->state;
	struct census census = {
		.run = run,
		.settled_before_ns = host_clock_ns(CLOCK_BOOTTIME) - settling_ns,
	};

	if (!probe_mechanism(run, TIMENS_MEMBERS))
		return true;
	state->censuses++;
	probe_fail(run, run_iterator(run->bpf, "timens_census", sizeof(struct timens_member),
				     count_member, &census));
	if (state->own.pid_ns != INITIAL_PID_NS)
		probe_fail(run, map_for_each(run->bpf, "timens_outside", take_outsiders, &census));
	state->in_use = census.in_use;
	table_for_each(struct container, container, &census.containers)
		report_container(&census, container);
	table_for_each(struct reported, reported, &state->containers)
		if (reported->census != state->censuses)
			table_remove(&state->containers, reported);
	table_clear(&census.containers, free_container);
	table_clear(&census.namespaces, NULL);
	return !census.unsettled;
}

void timens_take_census(struct probe_run *run)
{
	if (!take_census(run, SETTLING_NS))
		probe_after(run, SETTLING_NS, timens_take_census);
}

void timens_take_last_census(struct probe_run *run)
{
	if (take_census(run, LAST_SETTLING_NS))
		return;
	usleep(LAST_SETTLING_NS / NSEC_PER_USEC);
	take_census(run, LAST_SETTLING_NS);
	probe_drain_events(run);
}

void timens_report_stray(struct probe_run *run, const struct timens_stray_event *event)
{
	struct timens_state *state = run->state;
	struct container container = { 0 };
	char *cgroup;

	state->strays_reported = true;
	add_member(&container, &event->eldest);
	add_member(&container, &event->ended)->ended = true;
	cgroup = identify(run, &container);
	if (cgroup) {
		state->censuses++;
		emit_shares(run, &container, cgroup);
	}
	free(cgroup);
	free_container(&container);
}

void timens_release(struct probe_run *run)
{
	struct timens_state *state = run->state;

	table_clear(&state->containers, NULL);
}
