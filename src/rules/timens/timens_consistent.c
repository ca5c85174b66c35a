// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "host/cgroups.h"
#include "record/types/timens.h"
#include "record/workload.h"
#include "rules/rule.h"
#include "util/hash_map.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_PEERS 64
#define MAX_CONTAINERS 4096

enum {
	MAX_GAP
};

struct container_offsets {
	struct timens_members *first; /* of the latest scan, or of the one that showed a split */
	struct timens_members *other; /* set once it is split */
	struct hash_map peers;	      /* the scan's members so far */
	int64_t sets_awaited;
	bool incomplete; /* an earlier scan lacked some of its records */
};

struct timens_consistent_state {
	const struct rule_instance *instance;
	struct hash_map containers;
	size_t forgotten; /* whose processes agreed */
	bool any_shifted;
};

static bool agree(const struct timens_consistent_state *state, const struct time_namespace *a,
		  const struct time_namespace *b)
{
	return largest_gap_ns(a, b) <= instance_number(state->instance, MAX_GAP).value;
}

static bool is_shifted(const struct timens_members *members)
{
	return largest_offset_ns(&members->time);
}

static void free_container(void *value)
{
	struct container_offsets *container = value;

	record_free(container->first);
	record_free(container->other);
	hash_map_clear(&container->peers, record_free_at);
}

/* On cgroup v1 the container's cgroup is not one that a policy's scope can name. */
static bool is_covered(const struct timens_consistent_state *state,
		       const struct container_offsets *container)
{
	const struct timens_members *members = container->first;

	return instance_covers_cgroup(state->instance, same_text(members->process.cgroup, "/")
							       ? "/"
							       : members->container);
}

/* A bare cgroup is named by its path, since its processes need not share a name. */
static struct text512 container_name(const struct container_offsets *container)
{
	const struct timens_members *oldest = container->first, *other = container->other;

	if (other && other->process.started_ns.value < oldest->process.started_ns.value)
		oldest = other;
	if (oldest->process.container || oldest->process.unit ||
	    cgroup_is_shared(oldest->container))
		return workload_name(&oldest->process);
	return format_text("%s", oldest->container);
}

/* Containers come and go, so past the limit the oldest that is not split makes way. */
static void make_room(struct timens_consistent_state *state, struct container_offsets *newest)
{
	struct container_offsets *oldest = hash_map_next(&state->containers, NULL);

	while (oldest->other && oldest != newest)
		oldest = hash_map_next(&state->containers, oldest);
	state->forgotten += is_covered(state, oldest);
	free_container(oldest);
	hash_map_remove(&state->containers, oldest);
}

static void observe(void *context, const struct record *record)
{
	const struct timens_members *members = RECORD_AS(timens_members, record);
	struct timens_consistent_state *state = context;
	struct container_offsets *container;

	if (!members)
		return;
	state->any_shifted |= is_shifted(members);
	container = hash_map_get_named(&state->containers, sizeof(*container), NULL,
				       "%" PRId64 " %s", members->pid_ns.value, members->container);
	if (container->other)
		return;
	if (!container->first || container->first->census.value != members->census.value) {
		container->incomplete |= container->sets_awaited > 0;
		container->sets_awaited = members->sets.value;
		record_keep(&container->first, record);
		hash_map_clear(&container->peers, record_free_at);
	}
	container->sets_awaited -= container->sets_awaited > 0;
	hash_map_for_each(struct timens_members *, peer, &container->peers) {
		if (!agree(state, &(*peer)->time, &members->time)) {
			record_keep(&container->first, &(*peer)->record);
			record_keep(&container->other, record);
			return;
		}
	}
	if (hash_map_size(&container->peers) < MAX_PEERS)
		record_keep(hash_map_get(&container->peers, &members->time.ns.value,
					 sizeof(int64_t), sizeof(void *), NULL),
			    record);
	if (hash_map_size(&state->containers) > MAX_CONTAINERS)
		make_room(state, container);
}

static void name_members(char **reason, const struct timens_members *members)
{
	append(reason, " %s", process_name(&members->process).text);
	if (members->processes.value > 1)
		append(reason, " and %s more have", show_count(members->processes.value - 1).text);
	else
		append(reason, "%s", members->ended.value ? ", which has ended, had" : " has");
	append(reason, " %s.", offsets_name(&members->time).text);
}

static int64_t widest_gap_ns(const struct container_offsets *container)
{
	const struct timens_members *a = container->first, *b = container->other;

	return b ? largest_gap_ns(&a->time, &b->time) : 0;
}

static void check_split(const struct container_offsets *container, struct evaluation *evaluation)
{
	const struct timens_members *a = container->first, *b = container->other;
	struct finding *finding =
		add_finding(evaluation, RESULT_FAIL, "%s", container_name(container).text);

	finding->weight = widest_gap_ns(container);
	append(&finding->reason,
	       "This container's processes disagree by %s about the time, so timestamps and deadlines that they exchange are wrong.",
	       show_duration(finding->weight).text);
	name_members(&finding->reason, a);
	name_members(&finding->reason, b);
	append(&finding->remedy,
	       "Start every process in the container's time namespace (nsenter --time --target %" PRId64
	       "), or restart the container. A runtime that does not rejoin it on exec, as after a restore, causes this.",
	       (is_shifted(a) ? a : b)->process.pid.value);
	for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
		add_evidence(finding, format_text("%s_gap_ns", offset_clock_name(clock)).text,
			     NUM(offset_gap_ns(&a->time, &b->time, clock)));
	add_evidence_text(finding, "cgroup", a->container);
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct timens_consistent_state *state = context;
	int64_t lost = evaluation_lost(evaluation, "timens.members");
	size_t count = state->forgotten;
	struct hash_map named = { 0 };
	struct finding *finding;
	bool failed = false, incomplete = false;

	/* A container that is restarted has a new pid namespace, and is still one container. */
	hash_map_for_each(struct container_offsets, container, &state->containers) {
		const struct container_offsets **worst;

		if (!is_covered(state, container))
			continue;
		incomplete |= container->incomplete || container->sets_awaited > 0;
		worst = hash_map_get_named(&named, sizeof(void *), NULL, "%s",
					   container_name(container).text);
		if (!*worst || widest_gap_ns(container) > widest_gap_ns(*worst))
			*worst = container;
	}
	hash_map_for_each(const struct container_offsets *, worst, &named) {
		if ((*worst)->other)
			check_split(*worst, evaluation);
		failed |= (*worst)->other != NULL;
	}
	count += hash_map_size(&named);
	hash_map_clear(&named, NULL);
	if (failed)
		return;
	finding = add_finding(evaluation, count ? RESULT_PASS : RESULT_SKIP, "%s",
			      instance_subject(state->instance, "all containers").text);
	if (count)
		append(&finding->reason,
		       "Processes agree on their offsets in the %s with a time namespace.",
		       show_counted((int64_t)count, "container").text);
	else
		append(&finding->reason, "No container uses a time namespace.");
	add_evidence(finding, "containers", NUM(count));
	/* A process whose end went unseen can have differed only if some container has offsets. */
	if (!state->any_shifted)
		lost -= evaluation_lost_to(evaluation, "timens.members", "preempted");
	if (lost) {
		doubt_finding(finding, lost);
	} else if (incomplete && *evaluation_filter(evaluation).text) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But the filter leaves out processes of the same container that have other offsets.");
		append(&finding->remedy, "Filter by --container, --unit or --cgroup instead.");
	}
}

static void release(void *context)
{
	hash_map_clear(&((struct timens_consistent_state *)context)->containers, free_container);
}

const struct rule timens_consistent_rule = {
	.name = "timens-consistent",
	.help = "one container's processes share their time offsets",
	.signal = "timens.members",
	.selectors = BY_PROCESS,
	.parameters = { { "max_gap",
			  PARAMETER_DURATION,
			  "how far apart their offsets may be",
			  { 0, true } } },
	.sees_all = true,
	INSTANCE_IN(struct timens_consistent_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
