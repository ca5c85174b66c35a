// SPDX-License-Identifier: GPL-2.0-only
/* File timestamps that hide a change. Never calls stat(), which would alter what it watches. */
#include "bpf/stamps.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

#include "host/clock.h"
#include "host/clocksource.h"
#include "host/mounts.h"
#include "probes/maps.h"
#include "record/types/stamps.h"
#include "util/hash_map.h"
#include "util/text.h"

enum {
	STAMPS_MAPPINGS = 3,
	STAMPS_MOUNTS = 5
};

static const struct signal signals[] = {
	{
		.name = "changes",
		.without = "collisions are not seen",
		.sources = { { BY_TRACEPOINT, HOOKS(HOOK("stamps_exit"), HOOK("stamps_enter")),
			       "every system call is slightly slower; changes to anything but a file's contents are not seen" } },
	},
	{
		.name = "mapped_writes",
		.without = "writes through a memory mapping are not seen",
		.sources = { { BY_FENTRY,
			       HOOKS(HOOK("stamps_fault_return"), HOOK("stamps_fault_entry")) } },
	},
	{
		.name = "truncations",
		.without = "truncation by a path is not seen",
		.sources = { { BY_FENTRY,
			       HOOKS(HOOK("stamps_resize_return"), HOOK("stamps_resize_entry")) } },
	},
	[STAMPS_MAPPINGS] = {
		.name = "mappings",
		.without = "a stat of a file that is mapped for writing is not noticed",
		.sources = { { BY_FENTRY,
			       HOOKS(HOOK("stamps_map"), HOOK("stamps_list_mappings"),
				     HOOK("stamps_forget_unmapped")),
			       .usable = iterators_see_every_task,
			       .unusable = "mappings cannot be listed from inside a pid namespace" } },
	},
	{
		.name = "io_uring",
		.without = "writes and statx calls through io_uring are not seen",
		.needs = "io_kiocb.opcode",
		.absent = "this kernel has no io_uring",
		.sources = { { BY_TRACEPOINT, HOOKS(HOOK("stamps_ring_complete")) } },
	},
	[STAMPS_MOUNTS] = {
		.name = "mounts",
		.without = "mounts are not listed",
		.sources = { { BY_SCAN, HOOKS(HOOK("stamps_scan")) } },
	},
};

/* These hold nothing that anyone builds from or backs up. */
#define KERNEL_FILESYSTEMS                                                                         \
	"autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs efivarfs fusectl " \
	"hugetlbfs mqueue nsfs proc pstore securityfs selinuxfs sysfs tracefs"

struct stamps_state {
	struct hash_map
		reported;	/* each description of a mount, with the scan that last found it */
	struct hash_map points; /* by device: where its root is mounted */
	int64_t scans, tick_ns;
	bool fast_clock, silent;
};

static void free_point(void *point)
{
	free(*(char **)point);
}

static const char *mode_of(const struct stamps_state *state, const struct mount *mount,
			   const struct superblock *sb)
{
	if (sb->granularity_ns >= state->tick_ns)
		return "coarse";
	if (list_has(mount->options, ",", "finetime") && state->fast_clock)
		return "fine";
	return sb->multigrain ? "multigrain" : "coarse";
}

static void note_mount(void *context, const struct mount *mount)
{
	struct stamp_mount record = { .mount = mount->point, .filesystem = mount->type };
	struct probe_run *run = context;
	struct stamps_state *state = run->state;
	struct superblock sb;
	bool fresh, by_tick;

	if (!strcmp(mount->root, "/")) {
		char **point = hash_map_get(&state->points, &mount->device, sizeof(mount->device),
					    sizeof(*point), NULL);

		if (!*point)
			*point = xstrdup(mount->point);
	}
	if (state->silent || list_has(KERNEL_FILESYSTEMS, " ", mount->type) ||
	    bpf_map_lookup_elem(map_fd(run->bpf, "stamps_superblocks"), &mount->device, &sb))
		return;
	record.mode = mode_of(state, mount, &sb);
	by_tick = !strcmp(record.mode, "coarse") && sb.granularity_ns < state->tick_ns;
	record.granularity_ns = NUM(sb.granularity_ns);
	record.resolution_ns = NUM(by_tick ? state->tick_ns : sb.granularity_ns);
	*(int64_t *)hash_map_get_named(&state->reported, sizeof(int64_t), &fresh, "%u %u %s %s",
				       mount->device, sb.granularity_ns, record.mode,
				       mount->point) = state->scans;
	if (fresh)
		probe_emit(run, &stamp_mount_type, &record.record);
}

static void read_mounts(struct probe_run *run, bool silent)
{
	struct stamps_state *state = run->state;

	state->silent = silent;
	probe_fail(run, for_each_mount(note_mount, run));
}

static void scan_mounts(struct probe_run *run)
{
	char *clocksource = current_clocksource();
	struct stamps_state *state = run->state;
	struct timespec tick = { 0 };

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	state->tick_ns = ns_of(tick);
	state->fast_clock = clocksource && vdso_can_read(clocksource).value;
	state->scans++;
	free(clocksource);
	if (probe_mechanism(run, STAMPS_MOUNTS))
		probe_fail(run, run_program(run->bpf, "stamps_scan"));
	hash_map_clear(&state->points, free_point);
	read_mounts(run, false);
	probe_fail(run, map_clear(run->bpf, "stamps_superblocks"));
	hash_map_for_each(int64_t, scan, &state->reported)
		if (*scan != state->scans)
			hash_map_remove(&state->reported, scan);
}

static const char *mount_point(struct probe_run *run, uint32_t device)
{
	struct stamps_state *state = run->state;
	char **point = hash_map_find(&state->points, &device, sizeof(device));

	/* It may be newer than the last scan; if it is in another namespace, look only once. */
	if (!point) {
		read_mounts(run, true);
		point = hash_map_get(&state->points, &device, sizeof(device), sizeof(*point), NULL);
	}
	return *point;
}

static char *path_of(struct probe_run *run, const struct stamp_event *event)
{
	const char *name = event->path, *point;
	char *path = xstrdup("");

	if (!event->superblock.device) {
		replace_text(&path, event->names ? name : "...");
		return path;
	}
	for (unsigned int i = 0; i <= event->names; i++) {
		char *longer;

		if (i < event->names) {
			longer = xasprintf("/%s%s", name, path);
			name += strlen(name) + 1;
		} else {
			point = event->reaches_root ? mount_point(run, event->superblock.device)
						    : NULL;
			longer = xasprintf("%s%s", !point ? "..." : point[1] ? point : "", path);
		}
		free(path);
		path = longer;
	}
	return path;
}

static void event(struct probe_run *run, const struct event_header *header)
{
	static const char *const routes[] = { [STAMP_MAPPED] = "mapping",
					      [STAMP_RING_WRITE] = "io_uring",
					      [STAMP_AIO_WRITE] = "aio" };
	const struct stamp_event *event = (const void *)header;
	const struct stamps_state *state = run->state;
	char *path = path_of(run, event);
	struct stamp_collision collision = {
		.file = path,
		.inode = NUM(event->inode),
		.mtime_ns = NUM(event->query.seen.mtime_ns),
		.ctime_ns = NUM(event->query.seen.ctime_ns),
		.granularity_ns = NUM(event->superblock.granularity_ns),
		.cause = event->superblock.granularity_ns >= state->tick_ns ? "filesystem" : "tick",
		.process = probe_process(run, &event->writer),
		.reader_pid = NUM(event->query.reader.pid),
		.reader_comm = event->query.reader.comm,
	};
	struct stamp_set set = { .file = path,
				 .mtime_ns = collision.mtime_ns,
				 .process = collision.process };
	struct stamp_unwatched unwatched = {
		.file = path,
		.route = NAME_FROM(routes, header->kind),
		.process = collision.process,
		.reader_pid = collision.reader_pid,
		.reader_comm = collision.reader_comm,
	};

	if (header->kind == STAMP_COLLIDED)
		probe_emit(run, &stamp_collision_type, &collision.record);
	else if (header->kind == STAMP_SET)
		probe_emit(run, &stamp_set_type, &set.record);
	else
		probe_emit(run, &stamp_unwatched_type, &unwatched.record);
	free(path);
}

static bool is_stale(void *now_ns, const void *key, const void *query)
{
	return *(int64_t *)now_ns - (int64_t)((const struct stamp_query *)query)->boot_ns >
	       QUERY_LIFETIME_NS;
}

/* On a timer of its own, since an interval may be long enough to fill the map. */
static void forget_old_queries(struct probe_run *run)
{
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME);

	probe_fail(run, map_for_each(run->bpf, "stamps_queries", is_stale, &now_ns));
	probe_after(run, NSEC_PER_SEC, forget_old_queries);
}

static void start(struct probe_run *run)
{
	if (probe_mechanism(run, STAMPS_MAPPINGS))
		probe_fail(run, run_silent_iterator(run->bpf, "stamps_list_mappings"));
	scan_mounts(run);
	forget_old_queries(run);
}

static void flush(struct probe_run *run, bool last)
{
	if (run->restating)
		hash_map_clear(&((struct stamps_state *)run->state)->reported, NULL);
	if (probe_mechanism(run, STAMPS_MAPPINGS))
		probe_fail(run, run_program(run->bpf, "stamps_forget_unmapped"));
	scan_mounts(run);
}

static void release(struct probe_run *run)
{
	struct stamps_state *state = run->state;

	hash_map_clear(&state->reported, NULL);
	hash_map_clear(&state->points, free_point);
}

const struct probe stamps_probe = {
	.name = "stamps",
	.help = "file timestamps: each mount's granularity, and file changes that leave them the same",
	SIGNALS(signals),
	.state_size = sizeof(struct stamps_state),
	.start = start,
	.event = event,
	.flush = flush,
	.release = release,
};
