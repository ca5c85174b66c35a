// SPDX-License-Identifier: GPL-2.0-only
/*
 * One pass over /proc, for time namespaces, overmounted uptimes and time daemons. It only reads:
 * entering a namespace to look around would freeze the offsets of one that is still empty.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/timens.h"
#include "commands/doctor/scan.h"
#include "host/cgroups.h"
#include "host/clock.h"
#include "host/mounts.h"
#include "host/tree.h"
#include "util/text.h"
#include "util/units.h"

#define TIME_DAEMONS "chronyd ntpd ntp-daemon systemd-timesyn phc2sys ptp4l sfptpd"
#define MAX_MEMBERS_LISTED 256

struct namespace
{
	struct host_timens *record;
	char *members;
};

struct scan {
	struct survey *survey;
	struct table namespaces, mount_namespaces;
	struct table offsets; /* of the namespaces that parents have made for their children */
	struct table remarks; /* struct record *, held back to follow the namespaces */
	int64_t examined, hidden;
};

/* The process being looked at. Few are ever named, so the rest is read on demand. */
struct subject {
	const char *root;
	int64_t pid;
	int64_t thread; /* the one to read: the main thread, unless that has ended */
	char *comm, *cgroup, *unit, *container;
	struct num own_ns, children_ns;
};

/* From a link such as "time:[4026531834]". errno says why it is absent. */
static struct num namespace_id(const struct subject *subject, const char *kind)
{
	char *link = tree_link(subject->root, "/proc/%" PRId64 "/ns/%s", subject->thread, kind);
	const char *bracket = link ? strchr(link, '[') : NULL;
	struct num id = NUM_IF(bracket, strtoll(bracket + 1, NULL, 10));

	free(link);
	return id;
}

static FILE *open_own(const struct subject *subject, const char *file)
{
	return tree_open(subject->root, "/proc/%" PRId64 "/%s", subject->thread, file);
}

static struct process identify(struct subject *subject)
{
	char *pids = line_after(open_own(subject, "status"),
				subject->thread == subject->pid ? "NSpid:\t" : "NStgid:\t");
	const char *innermost = pids ? strrchr(pids, '\t') : NULL;
	struct num ns_pid = NUM_IF(innermost, strtoll(innermost, NULL, 10));

	free(pids);
	if (!subject->cgroup &&
	    (subject->cgroup = line_after(open_own(subject, "cgroup"), "0::"))) {
		subject->unit = cgroup_unit(subject->cgroup);
		subject->container = cgroup_container(subject->cgroup);
	}
	return (struct process){
		.pid = NUM(subject->pid),
		.ns_pid = ns_pid,
		.comm = subject->comm,
		.cgroup = subject->cgroup,
		.unit = subject->unit,
		.container = subject->container,
	};
}

/* The file describes the namespace of a process's children, which need not be its own. */
static struct time_namespace childrens_namespace(const struct subject *subject)
{
	char *text = tree_text(subject->root, "/proc/%" PRId64 "/timens_offsets", subject->thread);
	struct time_namespace time = {
		.ns = subject->children_ns,
		.monotonic_ns = NUM_IF(text && *text, timens_offset_ns(text, "monotonic")),
		.boottime_ns = NUM_IF(text && *text, timens_offset_ns(text, "boottime")),
	};

	free(text);
	return time;
}

static void keep(struct table *list, const struct record_type *type, struct record *record)
{
	record->type = type;
	record_keep(table_append(list, sizeof(void *)), record);
}

static void note_member(struct scan *scan, struct subject *subject)
{
	struct namespace *ns = table_get(&scan->namespaces, &subject->own_ns.value,
					 sizeof(subject->own_ns.value), sizeof(*ns), NULL);

	if (!ns->record)
		ns->record = record_copy(&(struct host_timens){ .record.type = &host_timens_type,
								.time.ns = subject->own_ns,
								.process = identify(subject) }
						  .record);
	if (!ns->record->time.monotonic_ns.known &&
	    subject->children_ns.value == subject->own_ns.value)
		ns->record->time = childrens_namespace(subject);
	ns->record->processes = NUM(ns->record->processes.value + 1);
	if (ns->record->processes.value <= MAX_MEMBERS_LISTED)
		append(&ns->members, "%s%" PRId64, ns->members ? "," : "", subject->pid);
}

static void note_parent(struct scan *scan, struct subject *subject)
{
	struct host_timens_parent parent = {
		.time = childrens_namespace(subject),
		.on_host_time = NUM(subject->own_ns.value == INITIAL_TIME_NS),
		.process = identify(subject),
	};

	*(struct time_namespace *)table_get(&scan->offsets, &parent.time.ns.value, sizeof(int64_t),
					    sizeof(parent.time), NULL) = parent.time;
	keep(&scan->remarks, &host_timens_parent_type, &parent.record);
}

static void look_at_mount(struct scan *scan, struct subject *subject, char *line)
{
	struct host_overmount mount = { 0 };
	struct mount parsed;

	if (!parse_mount(line, &parsed) || !list_has("/proc/uptime /proc/stat", " ", parsed.point))
		return;
	mount.source = parsed.root;
	mount.path = parsed.point;
	mount.file_system = parsed.type;
	/* Engines bind parts of /proc onto themselves to make them read-only. */
	if (same_text(mount.file_system, "proc") &&
	    same_text(mount.source, mount.path + strlen("/proc")))
		return;
	if (!subject->own_ns.known || subject->own_ns.value == INITIAL_TIME_NS)
		mount.boottime_ns = NUM(0);
	else if (subject->own_ns.value == subject->children_ns.value)
		mount.boottime_ns = childrens_namespace(subject).boottime_ns;
	mount.process = identify(subject);
	keep(&scan->remarks, &host_overmount_type, &mount.record);
}

static void look_at_mounts(struct scan *scan, struct subject *subject, int64_t mount_ns)
{
	char *line = NULL;
	size_t size = 0;
	FILE *mounts;

	if (table_find(&scan->mount_namespaces, &mount_ns, sizeof(mount_ns)) ||
	    !(mounts = open_own(subject, "mountinfo")))
		return;
	table_get(&scan->mount_namespaces, &mount_ns, sizeof(mount_ns), 0, NULL);
	while (getline(&line, &size, mounts) > 0)
		look_at_mount(scan, subject, line);
	free(line);
	fclose(mounts);
}

static void consider_thread(void *context, const char *entry)
{
	struct subject *subject = context;

	if (subject->thread == subject->pid)
		parse_integer(entry, 1, INT32_MAX, &subject->thread);
}

static void look_at_namespaces(struct scan *scan, struct subject *subject)
{
	struct num mount_ns = namespace_id(subject, "mnt");

	if (!mount_ns.known && errno == ENOENT) {
		tree_list(subject->root, make_name("/proc/%" PRId64 "/task", subject->pid).text,
			  consider_thread, subject);
		mount_ns = namespace_id(subject, "mnt");
	}
	/* A process that has ended gives ENOENT or ESRCH. */
	if (!mount_ns.known) {
		scan->hidden += errno == EACCES || errno == EPERM;
		return;
	}
	scan->examined++;
	subject->own_ns = namespace_id(subject, "time");
	subject->children_ns = namespace_id(subject, "time_for_children");
	table_get(&scan->survey->namespaces_seen, &subject->own_ns.value, sizeof(int64_t), 0, NULL);
	table_get(&scan->survey->namespaces_seen, &subject->children_ns.value, sizeof(int64_t), 0,
		  NULL);
	if (subject->own_ns.known && subject->own_ns.value != INITIAL_TIME_NS)
		note_member(scan, subject);
	if (subject->own_ns.known && subject->children_ns.known &&
	    subject->own_ns.value != subject->children_ns.value)
		note_parent(scan, subject);
	look_at_mounts(scan, subject, mount_ns.value);
}

static void look_at_process(void *context, const char *entry)
{
	struct scan *scan = context;
	struct subject subject = { .root = scan->survey->root };

	if (parse_integer(entry, 1, INT32_MAX, &subject.pid))
		return;
	subject.thread = subject.pid;
	subject.comm = tree_text(subject.root, "/proc/%s/comm", entry);
	if (subject.comm && list_has(TIME_DAEMONS, " ", subject.comm))
		keep(&scan->survey->daemons, &host_time_daemon_type,
		     &(struct host_time_daemon){ .process = identify(&subject) }.record);
	look_at_namespaces(scan, &subject);
	free(subject.comm);
	free(subject.cgroup);
	free(subject.unit);
	free(subject.container);
}

static void free_namespace(void *value)
{
	struct namespace *ns = value;

	record_free(ns->record);
	free(ns->members);
}

static void report(struct scan *scan)
{
	struct host_processes found = { .examined = NUM(scan->examined),
					.namespaces = NUM(table_size(&scan->namespaces)),
					.shifted = NUM(0),
					.hidden = NUM(scan->hidden) };

	table_for_each(struct namespace, ns, &scan->namespaces) {
		struct time_namespace *time = &ns->record->time;
		const struct time_namespace *told =
			table_find(&scan->offsets, &time->ns.value, sizeof(int64_t));

		if (told && !time->monotonic_ns.known)
			*time = *told;
		found.shifted.value += !time->monotonic_ns.known || time->monotonic_ns.value ||
				       time->boottime_ns.value;
	}
	if (scan->examined)
		survey_emit(scan->survey, &host_processes_type, &found.record);
	table_for_each(struct namespace, ns, &scan->namespaces) {
		struct host_timens record = *ns->record;

		record.members = ns->members;
		survey_emit(scan->survey, &host_timens_type, &record.record);
	}
	table_for_each(struct record *, remark, &scan->remarks)
		survey_emit(scan->survey, (*remark)->type, *remark);
}

void survey_processes(struct survey *survey, bool census_taken)
{
	struct scan scan = { .survey = survey };

	tree_list(survey->root, "/proc", look_at_process, &scan);
	report(&scan);
	if (scan.hidden && !census_taken)
		survey_omit(
			survey,
			make_name("the namespaces of %s process%s", show_count(scan.hidden).text,
				  scan.hidden == 1 ? "" : "es")
				.text,
			"the kernel shows them only to a process that may trace them (CAP_SYS_PTRACE)");
	else if (!scan.examined && !census_taken)
		survey_omit(survey, "time namespaces", "proc has no process with links in its ns");
	table_clear(&scan.namespaces, free_namespace);
	table_clear(&scan.mount_namespaces, NULL);
	table_clear(&scan.offsets, NULL);
	table_clear(&scan.remarks, record_free_at);
}
