// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/timens.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "util/units.h"

#define NAMESPACE_FIELDS(type)                                                              \
	FIELD_AS("ns", type, time.ns, REQUIRED,                                             \
		 "the namespace's inode number, as in /proc/PID/ns/time", NULL),            \
		FIELD_AS("monotonic_ns", type, time.offsets_ns[OFFSET_MONOTONIC], REQUIRED, \
			 "its offset for the monotonic clocks", NULL),                      \
		FIELD_AS("boottime_ns", type, time.offsets_ns[OFFSET_BOOTTIME], REQUIRED,   \
			 "its offset for CLOCK_BOOTTIME and uptime", NULL)

struct time_namespace namespace_with(struct num ns, const struct offsets *offsets)
{
	struct time_namespace time = { ns };

	for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
		time.offsets_ns[clock] = NUM(offsets->ns[clock]);
	return time;
}

bool offsets_known(const struct time_namespace *time)
{
	return time->offsets_ns[OFFSET_MONOTONIC].known;
}

int64_t largest_gap_ns(const struct time_namespace *a, const struct time_namespace *b)
{
	int64_t largest_ns = 0;

	for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
		largest_ns = MAX(largest_ns, offset_gap_ns(a, b, clock));
	return largest_ns;
}

int64_t offset_gap_ns(const struct time_namespace *a, const struct time_namespace *b,
		      enum offset_clock clock)
{
	return magnitude(subtract_clamped(a->offsets_ns[clock].value, b->offsets_ns[clock].value));
}

int64_t largest_offset_ns(const struct time_namespace *time)
{
	return largest_gap_ns(time, &(struct time_namespace){ 0 });
}

struct text512 offsets_name(const struct time_namespace *time)
{
	struct text512 name = { "" };

	for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
		name = format_text("%s%s%s %s", name.text, clock ? ", " : "",
				   offset_clock_name(clock),
				   show_offset(time->offsets_ns[clock].value).text);
	return name;
}

static const struct field offsets_fields[] = {
	NAMESPACE_FIELDS(struct timens_offsets),
	FIELD(struct timens_offsets, cause, 0, "`present` (found at start) or `write`"),
	BOOLEAN(struct timens_offsets, for_children, 0,
		"the process that holds it is not in it: only its children start there"),
	FIELD(struct timens_offsets, error, 0,
	      "why a write was refused, such as `EACCES` (frozen), `EPERM` or `ERANGE`; the offsets are then the unchanged ones"),
	FIELD_AS("requested_monotonic_ns", struct timens_offsets, requested_ns[OFFSET_MONOTONIC], 0,
		 "what a refused write asked for", NULL),
	FIELD_AS("requested_boottime_ns", struct timens_offsets, requested_ns[OFFSET_BOOTTIME], 0,
		 "what a refused write asked for", NULL),
	PROCESS_FIELDS(struct timens_offsets),
};

static const char *refusal(const char *error)
{
	if (!strcmp(error, "EACCES"))
		return "they are frozen, because a task has entered the namespace";
	if (!strcmp(error, "EPERM"))
		return "it lacks CAP_SYS_TIME";
	if (!strcmp(error, "ERANGE"))
		return "a clock would be negative or too large";
	return "the request is not valid";
}

static void describe_offsets(const struct record *record, FILE *out)
{
	const struct timens_offsets *offsets = (const void *)record;
	struct text512 who = process_name(&offsets->process);

	fprintf(out, "time:[%" PRId64 "] ", offsets->time.ns.value);
	if (offsets->error)
		fprintf(out, "refused new offsets from %s: %s (%s)", who.text,
			refusal(offsets->error), offsets->error);
	else if (offsets->for_children.value)
		fprintf(out, "%s, kept for the children of %s, which is not in it",
			offsets_name(&offsets->time).text, who.text);
	else
		fprintf(out, "%s, %s by %s", offsets_name(&offsets->time).text,
			same_text(offsets->cause, "present") ? "held" : "written", who.text);
}

static bool shifts_nothing(const struct record *record)
{
	return !record_number(record, "monotonic_ns").value &&
	       !record_number(record, "boottime_ns").value;
}

const struct record_type timens_offsets_type = {
	.name = "timens.offsets",
	.help = "A time namespace found at start, with one process that holds it; or a write to its offsets, with the writer.",
	.probe = "timens",
	RECORD_LAYOUT(struct timens_offsets, offsets_fields),
	.scope = SCOPE_PROCESS,
	.describe = describe_offsets,
	.lasts = UNTIL_RESTATED,
	.identity = "ns",
	.labels = "",
	.metric = "slowpath_time_namespaces",
	.metric_help =
		"time namespaces besides the host's, found by the latest scan or written to since",
	.views = { .topic = TOPIC_TIME_NAMESPACES, .is_unconfigured = shifts_nothing },
};

static const struct field enter_fields[] = {
	NAMESPACE_FIELDS(struct timens_enter),
	FIELD(struct timens_enter, how, REQUIRED, "`fork`, `setns` or `exec`"),
	PROCESS_FIELDS(struct timens_enter),
};

static void describe_enter(const struct record *record, FILE *out)
{
	const struct timens_enter *enter = (const void *)record;

	fprintf(out, "%s entered time:[%" PRId64 "] by %s: %s", process_name(&enter->process).text,
		enter->time.ns.value, enter->how, offsets_name(&enter->time).text);
}

const struct record_type timens_enter_type = {
	.name = "timens.enter",
	.help = "A process moved to another time namespace. A child that stays in its parent's is not reported.",
	.probe = "timens",
	RECORD_LAYOUT(struct timens_enter, enter_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_COUNT,
	.noun = "time namespace entrant",
	.describe = describe_enter,
	.labels = "how",
	.metric = "slowpath_timens_entries_total",
	.metric_help = "moves of a process to another time namespace",
};

static const struct field applied_fields[] = {
	FIELD(struct timens_applied, ns, REQUIRED | KEY, "the namespace's inode number"),
	PROCESS_FIELDS(struct timens_applied),
	FIELD(struct timens_applied, operation, REQUIRED | KEY,
	      "`clock_gettime`, `uptime`, or an absolute deadline: `clock_nanosleep`, `timerfd`, `posix_timer`, `futex` or another `deadline`"),
	FIELD(struct timens_applied, clock, REQUIRED | KEY, "the clock's name"),
	FIELD(struct timens_applied, offset_ns, REQUIRED | KEY,
	      "the namespace's offset for that clock"),
	FIELD(struct timens_applied, observed_ns, KEY,
	      "the shift that the kernel really made; only the series' tracepoint shows it"),
	COUNTER(struct timens_applied, count, REQUIRED, "slowpath_timens_applied_total", "calls"),
};

static void describe_applied(const struct record *record, FILE *out)
{
	const struct timens_applied *applied = (const void *)record;

	fprintf(out, "%s: %s x %s(%s) shifted by %s in time:[%" PRId64 "]",
		process_name(&applied->process).text, show_count(applied->count.value).text,
		applied->operation, applied->clock,
		show_offset(applied->observed_ns.known ? applied->observed_ns.value
						       : applied->offset_ns.value)
			.text,
		applied->ns.value);
}

const struct record_type timens_applied_type = {
	.name = "timens.applied",
	.help = "System calls that a namespace's offset applied to in an interval. Reads through the vDSO never enter the kernel, so they are not here.",
	.probe = "timens",
	RECORD_LAYOUT(struct timens_applied, applied_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_TOTALS,
	.describe = describe_applied,
};

static const struct field members_fields[] = {
	FIELD(struct timens_members, container, REQUIRED,
	      "the container's cgroup; one of cgroup v1 if v2 has it in the root"),
	FIELD(struct timens_members, pid_ns, REQUIRED, "its pid namespace's inode number"),
	FIELD(struct timens_members, census, REQUIRED,
	      "equal in records that were true at the same moment"),
	NAMESPACE_FIELDS(struct timens_members),
	FIELD(struct timens_members, processes, REQUIRED,
	      "how many of its processes have these offsets"),
	FIELD(struct timens_members, sets, 0,
	      "how many sets of offsets the container had, each with a record"),
	BOOLEAN(struct timens_members, ended, 0,
		"this process was seen as it ended, and compared only with the container's oldest process"),
	BOOLEAN(struct timens_members, out_of_scope, 0,
		"the run's filter leaves these processes out, but covers others of the container"),
	PROCESS_FIELDS(struct timens_members),
};

static void describe_members(const struct record *record, FILE *out)
{
	const struct timens_members *members = (const void *)record;

	fprintf(out, "%s: %s", members->container, process_name(&members->process).text);
	if (members->processes.value > 1)
		fprintf(out, " and %s more", show_count(members->processes.value - 1).text);
	fprintf(out, "%s on %s", members->ended.value ? " ended" : "",
		offsets_name(&members->time).text);
}

const struct record_type timens_members_type = {
	.name = "timens.members",
	.help = "The processes of one container that share offsets, with one of them named. Given for containers that use a time namespace, whenever their set of offsets changes or a process ends on other offsets than the rest.",
	.probe = "timens",
	RECORD_LAYOUT(struct timens_members, members_fields),
	.scope = SCOPE_PROCESS,
	.describe = describe_members,
	.lasts = UNTIL_RESTATED,
	.identity = "container pid_ns monotonic_ns boottime_ns",
};
