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

#define MAX_MEMBERS_LISTED 256

struct namespace
{
	struct host_timens *record;
	char *members;
};

struct proc_walk {
	struct host_scan *scan;
	struct hash_map namespaces, mount_namespaces;
	struct hash_map offsets; /* of the namespaces that parents have made for their children */
	struct hash_map remarks; /* struct record *, held back to follow the namespaces */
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
	struct offsets offsets = parse_offsets(text);
	struct time_namespace time = { subject->children_ns };

	if (text && *text)
		time = namespace_with(subject->children_ns, &offsets);
	free(text);
	return time;
}

static void keep(struct hash_map *list, const struct record_type *type, struct record *record)
{
	record->type = type;
	record_keep(hash_map_append(list, sizeof(void *)), record);
}

static void note_member(struct proc_walk *walk, struct subject *subject)
{
	struct namespace *ns = hash_map_get(&walk->namespaces, &subject->own_ns.value,
					    sizeof(subject->own_ns.value), sizeof(*ns), NULL);

	if (!ns->record)
		ns->record = record_copy(&(struct host_timens){ .record.type = &host_timens_type,
								.time.ns = subject->own_ns,
								.process = identify(subject) }
						  .record);
	if (!offsets_known(&ns->record->time) &&
	    subject->children_ns.value == subject->own_ns.value)
		ns->record->time = childrens_namespace(subject);
	ns->record->processes = NUM(ns->record->processes.value + 1);
	if (ns->record->processes.value <= MAX_MEMBERS_LISTED)
		append(&ns->members, "%s%" PRId64, ns->members ? "," : "", subject->pid);
}

static void note_parent(struct proc_walk *walk, struct subject *subject)
{
	struct host_timens_parent parent = {
		.time = childrens_namespace(subject),
		.on_host_time = NUM(subject->own_ns.value == INITIAL_TIME_NS),
		.process = identify(subject),
	};

	*(struct time_namespace *)hash_map_get(&walk->offsets, &parent.time.ns.value,
					       sizeof(int64_t), sizeof(parent.time), NULL) =
		parent.time;
	keep(&walk->remarks, &host_timens_parent_type, &parent.record);
}

static void look_at_mount(struct proc_walk *walk, struct subject *subject, char *line)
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
		mount.boottime_ns = childrens_namespace(subject).offsets_ns[OFFSET_BOOTTIME];
	mount.process = identify(subject);
	keep(&walk->remarks, &host_overmount_type, &mount.record);
}

static void look_at_mounts(struct proc_walk *walk, struct subject *subject, int64_t mount_ns)
{
	char *line = NULL;
	size_t size = 0;
	FILE *mounts;

	if (hash_map_find(&walk->mount_namespaces, &mount_ns, sizeof(mount_ns)) ||
	    !(mounts = open_own(subject, "mountinfo")))
		return;
	hash_map_get(&walk->mount_namespaces, &mount_ns, sizeof(mount_ns), 0, NULL);
	while (getline(&line, &size, mounts) > 0)
		look_at_mount(walk, subject, line);
	free(line);
	fclose(mounts);
}

static void consider_thread(void *context, const char *entry)
{
	struct subject *subject = context;

	if (subject->thread == subject->pid)
		parse_integer(entry, 1, INT32_MAX, &subject->thread);
}

static void look_at_namespaces(struct proc_walk *walk, struct subject *subject)
{
	struct num mount_ns = namespace_id(subject, "mnt");

	if (!mount_ns.known && errno == ENOENT) {
		tree_list(subject->root, format_text("/proc/%" PRId64 "/task", subject->pid).text,
			  consider_thread, subject);
		mount_ns = namespace_id(subject, "mnt");
	}
	/* A process that has ended gives ENOENT or ESRCH. */
	if (!mount_ns.known) {
		walk->hidden += errno == EACCES || errno == EPERM;
		return;
	}
	walk->examined++;
	subject->own_ns = namespace_id(subject, "time");
	subject->children_ns = namespace_id(subject, "time_for_children");
	hash_map_get(&walk->scan->namespaces_seen, &subject->own_ns.value, sizeof(int64_t), 0,
		     NULL);
	hash_map_get(&walk->scan->namespaces_seen, &subject->children_ns.value, sizeof(int64_t), 0,
		     NULL);
	if (subject->own_ns.known && subject->own_ns.value != INITIAL_TIME_NS)
		note_member(walk, subject);
	if (subject->own_ns.known && subject->children_ns.known &&
	    subject->own_ns.value != subject->children_ns.value)
		note_parent(walk, subject);
	look_at_mounts(walk, subject, mount_ns.value);
}

static void look_at_process(void *context, const char *entry)
{
	struct proc_walk *walk = context;
	struct subject subject = { .root = walk->scan->root };

	if (parse_integer(entry, 1, INT32_MAX, &subject.pid))
		return;
	subject.thread = subject.pid;
	subject.comm = tree_text(subject.root, "/proc/%s/comm", entry);
	if (is_time_daemon(subject.comm))
		keep(&walk->scan->daemons, &host_time_daemon_type,
		     &(struct host_time_daemon){ .process = identify(&subject) }.record);
	look_at_namespaces(walk, &subject);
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

static void report(struct proc_walk *walk)
{
	struct host_processes found = { .examined = NUM(walk->examined),
					.namespaces = NUM(hash_map_size(&walk->namespaces)),
					.shifted = NUM(0),
					.hidden = NUM(walk->hidden) };

	hash_map_for_each(struct namespace, ns, &walk->namespaces) {
		struct time_namespace *time = &ns->record->time;
		const struct time_namespace *told =
			hash_map_find(&walk->offsets, &time->ns.value, sizeof(int64_t));

		if (told && !offsets_known(time))
			*time = *told;
		found.shifted.value += !offsets_known(time) || largest_offset_ns(time);
	}
	if (walk->examined)
		scan_emit(walk->scan, &host_processes_type, &found.record);
	hash_map_for_each(struct namespace, ns, &walk->namespaces) {
		struct host_timens record = *ns->record;

		record.members = ns->members;
		scan_emit(walk->scan, &host_timens_type, &record.record);
	}
	hash_map_for_each(struct record *, remark, &walk->remarks)
		scan_emit(walk->scan, (*remark)->type, *remark);
}

void scan_processes(struct host_scan *scan, bool scanned)
{
	struct proc_walk walk = { .scan = scan };

	tree_list(scan->root, "/proc", look_at_process, &walk);
	report(&walk);
	if (walk.hidden && !scanned)
		scan_omit(
			scan,
			format_text("the namespaces of %s process%s", show_count(walk.hidden).text,
				    walk.hidden == 1 ? "" : "es")
				.text,
			"the kernel shows them only to a process that may trace them (CAP_SYS_PTRACE)");
	else if (!walk.examined && !scanned)
		scan_omit(scan, "time namespaces",
			  "no process under proc has links in its ns directory");
	hash_map_clear(&walk.namespaces, free_namespace);
	hash_map_clear(&walk.mount_namespaces, NULL);
	hash_map_clear(&walk.offsets, NULL);
	hash_map_clear(&walk.remarks, record_free_at);
}
