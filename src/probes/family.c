// SPDX-License-Identifier: GPL-2.0-only
#include "probes/family.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/proc_stat.h"
#include "probes/maps.h"
#include "util/hash_map.h"

struct child {
	pid_t pid, parent;
};

static __u64 *word_of(struct pid_family *family, pid_t pid)
{
	return &family->members[pid / 64 % FAMILY_WORDS];
}

static bool is_member(struct pid_family *family, pid_t pid)
{
	return *word_of(family, pid) >> pid % 64 & 1;
}

static void add_member(struct pid_family *family, pid_t pid)
{
	__sync_fetch_and_or(word_of(family, pid), 1ULL << pid % 64);
}

static int list_processes(struct hash_map *children)
{
	DIR *proc = opendir("/proc");

	if (!proc)
		return fail(errno, "cannot list the processes in /proc: %s", strerror(errno));
	for (struct dirent *entry; (entry = readdir(proc));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct proc_stat stat;

		if (pid > 0 && !proc_stat_read(pid, &stat) && stat.parent > 0)
			*(struct child *)hash_map_append(children, sizeof(struct child)) =
				(struct child){ pid, stat.parent };
	}
	closedir(proc);
	return 0;
}

int note_descendants(const struct attachment *bpf, const struct scope *scope)
{
	struct pid_family *family = map_section(bpf, ".bss.family");
	struct hash_map children = { 0 };
	int error;

	if (!family)
		return fail(ENOMEM, "cannot map the list of descendants: %s", strerror(errno));
	for (size_t i = 0; i < scope->pid_count; i++)
		add_member(family, (pid_t)scope->pids[i]);
	error = list_processes(&children);
	/* Once pids have wrapped around, a child can come before its parent. */
	for (bool grew = true; grew;) {
		grew = false;
		hash_map_for_each(struct child, child, &children) {
			if (is_member(family, child->pid) || !is_member(family, child->parent))
				continue;
			add_member(family, child->pid);
			grew = true;
		}
	}
	hash_map_clear(&children, NULL);
	unmap_section(bpf, ".bss.family", family);
	return error;
}
