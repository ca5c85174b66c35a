// SPDX-License-Identifier: GPL-2.0-only
#include "probes/guard/pins.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "host/mounts.h"

#define PROC_PID_INIT_INO 0xeffffffcU

const char *const guard_hooks[GUARD_HOOKS] = {
	[HOOK_SETTIME] = "guard_settime", [HOOK_CAPABLE] = "guard_capable",
	[HOOK_OPEN] = "guard_open",	  [HOOK_CLOSE] = "guard_close",
	[HOOK_FTRACE] = "guard_ftrace",
};

bool guard_root_is_mounted(void)
{
	struct statfs file_system;

	return !statfs(GUARD_ROOT, &file_system) && file_system.f_type == BPF_FS_MAGIC;
}

static void note_guard_root(void *found, const struct mount *mount)
{
	*(bool *)found |= !strcmp(mount->point, GUARD_ROOT) && !strcmp(mount->type, "bpf");
}

bool guard_root_is_mounted_for_init(void)
{
	bool found = false;

	for_each_mount_of("1", note_guard_root, &found);
	return found;
}

bool in_initial_pid_namespace(void)
{
	struct stat pid_ns;

	return !stat("/proc/self/ns/pid", &pid_ns) && pid_ns.st_ino == PROC_PID_INIT_INO;
}

struct run_directory {
	struct text512 source;
	bool is_mount;
};

static void note_run(void *context, const struct mount *mount)
{
	struct run_directory *run = context;
	bool is_mount = !strcmp(mount->point, "/run");

	if (is_mount || (!run->is_mount && !strcmp(mount->point, "/")))
		*run = (struct run_directory){ format_text("%u %s", mount->device, mount->root),
					       is_mount };
}

bool guard_would_be_seen(void)
{
	struct run_directory own = { 0 }, hosts = { 0 };

	if (!access(GUARD_ROOT, F_OK))
		return true;
	return in_initial_pid_namespace() && for_each_mount_of("self", note_run, &own) &&
	       for_each_mount_of("1", note_run, &hosts) && own.is_mount == hosts.is_mount &&
	       !strcmp(own.source.text, hosts.source.text);
}

int open_pinned_map(const char *path, size_t value_size, bool writable)
{
	LIBBPF_OPTS(bpf_obj_get_opts, options, .file_flags = writable ? 0 : BPF_F_RDONLY);
	struct bpf_map_info info = { 0 };
	int map = bpf_obj_get_opts(path, &options);

	if (map < 0)
		return map;
	if (!bpf_obj_get_info_by_fd(map, &info, &(__u32){ sizeof(info) }) &&
	    info.value_size == value_size)
		return map;
	close(map);
	return -EPROTO;
}

uint64_t read_guard_count(int counts, enum guard_count which)
{
	__u64 count = 0;

	bpf_map_lookup_elem(counts, &(__u32){ which }, &count);
	return count;
}
