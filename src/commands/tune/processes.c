// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/processes.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/cgroups.h"
#include "host/containers.h"
#include "host/tree.h"

#define YOUTH_ROUNDS 20
/* An older process seldom changes its name or its cgroup. */
#define REVISIT_ROUNDS 50

struct scanned_process *scan_find(const struct process_scan *scan, int64_t pid)
{
	return hash_map_find(&scan->members, &pid, sizeof(pid));
}

bool member_is_young(const struct process_scan *scan, const struct scanned_process *member)
{
	return member->first_round > 1 && scan->round - member->first_round < YOUTH_ROUNDS;
}

void scan_prepare_for(struct process_scan *scan, const struct scope *scope)
{
	scan->with_cgroups |= scope_has_place(scope);
	scan->with_container_names |= scope->container != NULL;
}

bool member_matches(const struct scanned_process *member, const struct scope *scope)
{
	struct process process = { .comm = member->stat.comm,
				   .cgroup = member->cgroup,
				   .unit = member->unit,
				   .container = member->container,
				   .workload = member->container_name };

	return scope_matches(scope, &process);
}

static void forget_place(struct scanned_process *member)
{
	free(member->cgroup);
	free(member->unit);
	free(member->container);
	free(member->container_name);
	member->cgroup = member->unit = member->container = member->container_name = NULL;
}

static void release_member(void *value)
{
	struct scanned_process *member = value;

	forget_place(member);
	hash_map_clear(&member->known_fds, NULL);
}

static void place(const struct process_scan *scan, struct scanned_process *member)
{
	char *cgroup =
		line_after(tree_open("", "/proc/%d/cgroup", (int)member->identity.pid), "0::");

	if (same_text(cgroup, member->cgroup)) {
		free(cgroup);
		return;
	}
	forget_place(member);
	if (!cgroup)
		return;
	member->cgroup = cgroup;
	member->unit = cgroup_unit(cgroup);
	member->container = cgroup_container(cgroup);
	if (member->container && scan->with_container_names)
		member->container_name = container_name("", member->container, cgroup);
}

static void count(struct process_scan *scan, int64_t pid, ino_t inode)
{
	struct scanned_process *member =
		hash_map_get(&scan->members, &pid, sizeof(pid), sizeof(*member), NULL);
	struct proc_stat stat;

	if (member->inode != inode || member_is_young(scan, member) ||
	    (scan->round + pid) % REVISIT_ROUNDS == 0) {
		if (proc_stat_read((pid_t)pid, &stat))
			return;
		if (!member->first_round || member->stat.started_ns != stat.started_ns) {
			release_member(member);
			*member = (struct scanned_process){ .identity = { pid, stat.started_ns },
							    .first_round = scan->round };
		}
		member->stat = stat;
		member->inode = inode;
		if (scan->with_cgroups)
			place(scan, member);
	}
	member->last_round = scan->round;
}

static bool joins_tree(const struct process_scan *scan, const struct scanned_process *member)
{
	const struct scanned_process *parent = scan_find(scan, member->stat.parent);
	pid_t pid = (pid_t)member->identity.pid;

	/* After the first round, a listed pid can only be another process's. */
	for (size_t i = 0; scan->round == 1 && i < scan->scope->pid_count; i++)
		if (scan->scope->pids[i] == pid)
			return true;
	if (scan->command && scan->command->pid && member->stat.parent == getpid())
		return !hash_map_find(&scan->command->inherited, &pid, sizeof(pid));
	return parent && parent->in_tree && parent->stat.started_ns <= member->stat.started_ns;
}

/* Pids wrap, so a child can be listed before its parent. */
static void grow_tree(struct process_scan *scan)
{
	for (bool grew = true; grew;) {
		grew = false;
		hash_map_for_each(struct scanned_process, member, &scan->members)
			if (!member->in_tree &&
			    (scan->round == 1 || member_is_young(scan, member)) &&
			    joins_tree(scan, member))
				grew = member->in_tree = true;
	}
}

static bool proc_shows_our_pids(void)
{
	char *self = tree_link("", "/proc/self");
	bool ours = self && strtol(self, NULL, 10) == getpid();

	free(self);
	return ours;
}

int process_scan_refresh(struct process_scan *scan)
{
	pid_t self = getpid();
	DIR *proc;

	if (!scan->round && !proc_shows_our_pids())
		return fail(ENOENT, "/proc is not that of this pid namespace; mount one that is");
	proc = opendir("/proc");
	if (!proc)
		return fail(EIO, "cannot list the processes in /proc: %s", strerror(errno));
	scan->round++;
	for (struct dirent *entry; (entry = readdir(proc));) {
		int64_t pid;

		if (!parse_integer(entry->d_name, 1, INT32_MAX, &pid) && pid != self)
			count(scan, pid, entry->d_ino);
	}
	closedir(proc);
	hash_map_for_each(struct scanned_process, member, &scan->members) {
		if (member->last_round == scan->round)
			continue;
		release_member(member);
		hash_map_remove(&scan->members, member);
	}
	grow_tree(scan);
	return 0;
}

void scan_release(struct process_scan *scan)
{
	hash_map_clear(&scan->members, release_member);
}
