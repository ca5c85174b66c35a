// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sys/param.h>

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

struct container {
	struct timens_members *first; /* of the latest census, or of the one that showed a split */
	struct timens_members *other; /* set once it is split */
	struct table peers;	      /* the census's members so far */
	int64_t sets_awaited;
	bool incomplete; /* an earlier census lacked some of its records */
};

struct state {
	const struct terms *terms;
	struct table containers;
	size_t forgotten; /* whose processes agreed */
	bool any_shifted;
};

static int64_t gap_ns(struct num a, struct num b)
{
	return magnitude(subtract_clamped(a.value, b.value));
}

static bool agree(const struct state *state, const struct time_namespace *a,
		  const struct time_namespace *b)
{
	int64_t limit_ns = terms_number(state->terms, MAX_GAP).value;

	return gap_ns(a->monotonic_ns, b->monotonic_ns) <= limit_ns &&
	       gap_ns(a->boottime_ns, b->boottime_ns) <= limit_ns;
}

static bool is_shifted(const struct timens_members *members)
{
	return members->time.monotonic_ns.value || members->time.boottime_ns.value;
}

static void free_container(void *value)
{
	struct container *container = value;

	record_free(container->first);
	record_free(container->other);
	table_clear(&container->peers, record_free_at);
}

/* On cgroup v1 the container's cgroup is not one that a policy's scope can name. */
static bool is_covered(const struct state *state, const struct container *container)
{
	const struct timens_members *members = container->first;

	return terms_cover_cgroup(
		state->terms, same_text(members->process.cgroup, "/") ? "/" : members->container);
}

/* A bare cgroup is named by its path, since its processes need not share a name. */
static struct name container_name(const struct container *container)
{
	const struct timens_members *eldest = container->first, *other = container->other;

	if (other && other->process.started_ns.value < eldest->process.started_ns.value)
		eldest = other;
	if (eldest->process.container || eldest->process.unit ||
	    cgroup_is_shared(eldest->container))
		return workload_name(&eldest->process);
	return make_name("%s", eldest->container);
}

/* Containers come and go, so past the limit the oldest that is not split makes way. */
static void make_room(struct state *state, struct container *newest)
{
	struct container *oldest = table_next(&state->containers, NULL);

	while (oldest->other && oldest != newest)
		oldest = table_next(&state->containers, oldest);
	state->forgotten += is_covered(state, oldest);
	free_container(oldest);
	table_remove(&state->containers, oldest);
}

static void observe(void *context, const struct record *record)
{
	const struct timens_members *members = RECORD_AS(timens_members, record);
	struct state *state = context;
	struct container *container;

	if (!members)
		return;
	state->any_shifted |= is_shifted(members);
	container = table_get_named(&state->containers, sizeof(*container), NULL, "%" PRId64 " %s",
				    members->pid_ns.value, members->container);
	if (container->other)
		return;
	if (!container->first || container->first->census.value != members->census.value) {
		container->incomplete |= container->sets_awaited > 0;
		container->sets_awaited = members->sets.value;
		record_keep(&container->first, record);
		table_clear(&container->peers, record_free_at);
	}
	container->sets_awaited -= container->sets_awaited > 0;
	table_for_each(struct timens_members *, peer, &container->peers) {
		if (!agree(state, &(*peer)->time, &members->time)) {
			record_keep(&container->first, &(*peer)->record);
			record_keep(&container->other, record);
			return;
		}
	}
	if (table_size(&container->peers) < MAX_PEERS)
		record_keep(table_get(&container->peers, &members->time.ns.value, sizeof(int64_t),
				      sizeof(void *), NULL),
			    record);
	if (table_size(&state->containers) > MAX_CONTAINERS)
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

static int64_t widest_gap_ns(const struct container *container)
{
	const struct timens_members *a = container->first, *b = container->other;

	if (!b)
		return 0;
	return MAX(gap_ns(a->time.monotonic_ns, b->time.monotonic_ns),
		   gap_ns(a->time.boottime_ns, b->time.boottime_ns));
}

static void judge_split(const struct container *container, struct hearing *hearing)
{
	const struct timens_members *a = container->first, *b = container->other;
	struct finding *finding =
		add_finding(hearing, RESULT_FAIL, "%s", container_name(container).text);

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
	add_evidence(finding, "monotonic_gap_ns",
		     NUM(gap_ns(a->time.monotonic_ns, b->time.monotonic_ns)));
	add_evidence(finding, "boottime_gap_ns",
		     NUM(gap_ns(a->time.boottime_ns, b->time.boottime_ns)));
	add_evidence_text(finding, "cgroup", a->container);
}

static void judge(void *context, struct hearing *hearing)
{
	struct state *state = context;
	int64_t lost = hearing_lost(hearing, "timens.members");
	size_t count = state->forgotten;
	struct table named = { 0 };
	struct finding *finding;
	bool failed = false, incomplete = false;

	/* A container that is restarted has a new pid namespace, and is still one container. */
	table_for_each(struct container, container, &state->containers) {
		const struct container **worst;

		if (!is_covered(state, container))
			continue;
		incomplete |= container->incomplete || container->sets_awaited > 0;
		worst = table_get_named(&named, sizeof(void *), NULL, "%s",
					container_name(container).text);
		if (!*worst || widest_gap_ns(container) > widest_gap_ns(*worst))
			*worst = container;
	}
	table_for_each(const struct container *, worst, &named) {
		if ((*worst)->other)
			judge_split(*worst, hearing);
		failed |= (*worst)->other != NULL;
	}
	count += table_size(&named);
	table_clear(&named, NULL);
	if (failed)
		return;
	finding = add_finding(hearing, count ? RESULT_PASS : RESULT_SKIP, "%s",
			      terms_subject(state->terms, "all containers").text);
	if (count)
		append(&finding->reason,
		       "Processes agree on their offsets in the %s with a time namespace.",
		       show_counted((int64_t)count, "container").text);
	else
		append(&finding->reason, "No container uses a time namespace.");
	add_evidence(finding, "containers", NUM(count));
	/* A process whose end went unseen can have differed only if some container has offsets. */
	if (!state->any_shifted)
		lost -= hearing_lost_to(hearing, "timens.members", "preempted");
	if (lost) {
		doubt_finding(finding, lost);
	} else if (incomplete && *hearing_filter(hearing).text) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But the filter leaves out processes of the same container that have other offsets.");
		append(&finding->remedy, "Filter by --container, --unit or --cgroup instead.");
	}
}

static void release(void *context)
{
	table_clear(&((struct state *)context)->containers, free_container);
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
	TERMS_IN(struct state),
	.observe = observe,
	.judge = judge,
	.release = release,
};
