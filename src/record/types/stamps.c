// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/stamps.h"

#include <string.h>

#include "util/units.h"

#define TOPIC_TIMESTAMPS "File timestamps"

static const struct field mount_fields[] = {
	FIELD(struct stamp_mount, mount, REQUIRED, "the mount point"),
	FIELD(struct stamp_mount, filesystem, REQUIRED, "its type"),
	FIELD(struct stamp_mount, mode, REQUIRED,
	      "`coarse`, `multigrain` (fine once queried) or `fine` (the `finetime` option, in effect)"),
	FIELD(struct stamp_mount, granularity_ns, REQUIRED,
	      "the finest stamp that the filesystem can store"),
	FIELD(struct stamp_mount, resolution_ns, REQUIRED,
	      "how far apart two changes must be for a reader to tell: on a coarse mount, at least a tick"),
};

static void describe_mount(const struct record *record, FILE *out)
{
	const struct stamp_mount *mount = (const void *)record;

	fprintf(out, "%s (%s): %s, stores %s", mount->mount, mount->filesystem, mount->mode,
		show_duration(mount->granularity_ns.value).text);
	if (mount->resolution_ns.value != mount->granularity_ns.value)
		fprintf(out, ", but advances every %s",
			show_duration(mount->resolution_ns.value).text);
}

const struct record_type stamp_mount_type = {
	.name = "stamp.mount",
	.help = "How a mount in slowpath's namespace stamps its files: at start, and when it appears or changes.",
	.probe = "stamps",
	RECORD_LAYOUT(struct stamp_mount, mount_fields),
	.describe = describe_mount,
	.lasts = UNTIL_RESTATED,
	.identity = "mount",
	.labels = "filesystem mode",
	.metric = "slowpath_stamp_mounts",
	.metric_help = "mounts, by how they stamp their files",
	.views = {
		.topic = TOPIC_TIMESTAMPS,
		.title = "mounts",
		.columns = { { "filesystem", "filesystem" },
			     { "mode", "mode" },
			     { "stores", "granularity_ns" },
			     { "advances by", "resolution_ns" },
			     { "mounts" },
			     { "mounted on", "mount", .listed = true } },
		.signals = "stamps.mounts",
	},
};

static const struct field collision_fields[] = {
	FIELD(struct stamp_collision, file, REQUIRED,
	      "its path; one that starts with `...` is missing its first part"),
	FIELD(struct stamp_collision, inode, 0, "its inode number"),
	FIELD(struct stamp_collision, mtime_ns, 0, "the mtime that it kept, since the epoch"),
	FIELD(struct stamp_collision, ctime_ns, 0, "the ctime that it kept"),
	FIELD(struct stamp_collision, granularity_ns, 0,
	      "the finest stamp that its filesystem can store"),
	FIELD(struct stamp_collision, cause, REQUIRED,
	      "`tick` (the coarse clock had not moved) or `filesystem` (it cannot store a finer stamp)"),
	PROCESS_FIELDS(struct stamp_collision),
	FIELD(struct stamp_collision, reader_pid, 0, "the process that had queried it"),
	FIELD(struct stamp_collision, reader_comm, 0, "its name"),
};

struct text512 collision_remedy(const struct stamp_collision *collision)
{
	if (!strcmp(collision->cause, "tick"))
		return format_text(
			"Use multigrain timestamps (ext4, xfs, btrfs or tmpfs, from Linux 6.13), or the series' finetime option");
	return format_text(
		"The filesystem stores only %s, so no mount option helps (ext4 needs 256-byte inodes)",
		show_duration(collision->granularity_ns.value).text);
}

static void describe_collision(const struct record *record, FILE *out)
{
	const struct stamp_collision *collision = (const void *)record;
	struct process reader = { .pid = collision->reader_pid, .comm = collision->reader_comm };

	fprintf(out, "%s changed %s after %s had read its timestamps, and they stayed the same. ",
		process_name(&collision->process).text, collision->file,
		process_name(&reader).text);
	fprintf(out, "Fix: %s", collision_remedy(collision).text);
}

const struct record_type stamp_collision_type = {
	.name = "stamp.collision",
	.help = "A file was queried, then changed, and kept its timestamps, so the reader will miss the change. The process is the writer.",
	.probe = "stamps",
	RECORD_LAYOUT(struct stamp_collision, collision_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_COUNT,
	.noun = "hidden change",
	.describe = describe_collision,
	.labels = "comm workload cause",
	.metric = "slowpath_stamp_collisions_total",
	.metric_help = "changes to a file that kept the timestamps which a reader had seen",
	.views = {
		.topic = TOPIC_TIMESTAMPS,
		.title = "hidden changes",
		.columns = { { "hidden" },
			     { "writer", "workload" },
			     { "reader", "reader_comm" },
			     { "cause", "cause" },
			     { "file", "file" } },
		.measures = { { "collisions", "hidden file changes", "per_second",
				"file changes a second that kept timestamps which had been read", 0.2,
				.unconfirmed = &stamp_unwatched_type } },
		.signals = "stamps.changes stamps.mapped_writes stamps.truncations stamps.mappings stamps.io_uring",
	},
};

static const struct field set_fields[] = {
	FIELD(struct stamp_set, file, REQUIRED, "its path, as the process gave it if it gave one"),
	FIELD(struct stamp_set, mtime_ns, 0, "the mtime asked for, since the epoch"),
	PROCESS_FIELDS(struct stamp_set),
};

static void describe_set(const struct record *record, FILE *out)
{
	const struct stamp_set *set = (const void *)record;

	fprintf(out,
		"%s set the mtime of %s explicitly, to %s from now, which a finer granularity would not prevent",
		process_name(&set->process).text, set->file,
		show_duration(subtract_clamped(set->mtime_ns.value, record->wall_ns)).text);
}

const struct record_type stamp_set_type = {
	.name = "stamp.set",
	.help = "A process chose a file's mtime, which can hide a change on any mount.",
	.probe = "stamps",
	RECORD_LAYOUT(struct stamp_set, set_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_COUNT,
	.noun = "explicit setting",
	.describe = describe_set,
	.metric = "slowpath_stamp_settings_total",
	.metric_help = "times that a process chose a file's mtime",
	.views = {
		.topic = TOPIC_TIMESTAMPS,
		.title = "mtimes set explicitly",
		.columns = { { "times" }, { "by", "workload" }, { "file", "file" } },
	},
};

static const struct field unwatched_fields[] = {
	FIELD(struct stamp_unwatched, file, REQUIRED,
	      "its path; for a mapping, as the reader gave it"),
	FIELD(struct stamp_unwatched, route, REQUIRED,
	      "`mapping` (it was mapped shared and writable) or `io_uring` or `aio` (it had the same timestamps after a write by that means)"),
	PROCESS_FIELDS(struct stamp_unwatched),
	FIELD(struct stamp_unwatched, reader_pid, 0, "the process that queried it"),
	FIELD(struct stamp_unwatched, reader_comm, 0, "its name"),
};

struct text512 unwatched_story(const struct stamp_unwatched *unwatched)
{
	struct process reader = { .pid = unwatched->reader_pid, .comm = unwatched->reader_comm };

	if (same_text(unwatched->route, "mapping"))
		return format_text("%s queried %.256s while %s had it mapped for writing",
				   process_name(&reader).text, unwatched->file,
				   process_name(&unwatched->process).text);
	return format_text(
		"%s queried %.256s, and its timestamps were the same after %s wrote to it through %s",
		process_name(&reader).text, unwatched->file, process_name(&unwatched->process).text,
		unwatched->route);
}

static void describe_unwatched(const struct record *record, FILE *out)
{
	fputs(unwatched_story((const void *)record).text, out);
}

const struct record_type stamp_unwatched_type = {
	.name = "stamp.unwatched",
	.help = "A file was queried, and may have changed afterwards in a way that neither its timestamps nor the probe can show. The process is the writer. A mapped file is reported at most once a second.",
	.probe = "stamps",
	RECORD_LAYOUT(struct stamp_unwatched, unwatched_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_COUNT,
	.noun = "possible hidden change",
	.describe = describe_unwatched,
	.views = {
		.topic = TOPIC_TIMESTAMPS,
		.title = "possible hidden changes",
		.columns = { { "times" },
			     { "writer", "workload" },
			     { "reader", "reader_comm" },
			     { "route", "route" },
			     { "file", "file" } },
	},
};
