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

struct member *census_find(const struct census *census, int64_t pid)
{
	return table_find(&census->members, &pid, sizeof(pid));
}

bool member_is_young(const struct census *census, const struct member *member)
{
	return member->first_round > 1 && census->round - member->first_round < YOUTH_ROUNDS;
}

void census_prepare_for(struct census *census, const struct scope *scope)
{
	census->with_cgroups |= scope_has_place(scope);
	census->with_container_names |= scope->container != NULL;
}

bool member_matches(const struct member *member, const struct scope *scope)
{
	struct process process = { .comm = member->stat.comm,
				   .cgroup = member->cgroup,
				   .unit = member->unit,
				   .container = member->container,
				   .workload = member->container_name };

	return scope_matches(scope, &process);
}

static void forget_place(struct member *member)
{
	free(member->cgroup);
	free(member->unit);
	free(member->container);
	free(member->container_name);
	member->cgroup = member->unit = member->container = member->container_name = NULL;
}

static void release_member(void *value)
{
	struct member *member = value;

	forget_place(member);
	table_clear(&member->known_fds, NULL);
}

static void place(const struct census *census, struct member *member)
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
	if (member->container && census->with_container_names)
		member->container_name = container_name("", member->container, cgroup);
}

static void count(struct census *census, int64_t pid, ino_t inode)
{
	struct member *member =
		table_get(&census->members, &pid, sizeof(pid), sizeof(*member), NULL);
	struct proc_stat stat;

	if (member->inode != inode || member_is_young(census, member) ||
	    (census->round + pid) % REVISIT_ROUNDS == 0) {
		if (proc_stat_read((pid_t)pid, &stat))
			return;
		if (!member->first_round || member->stat.started_ns != stat.started_ns) {
			release_member(member);
			*member = (struct member){ .identity = { pid, stat.started_ns },
						   .first_round = census->round };
		}
		member->stat = stat;
		member->inode = inode;
		if (census->with_cgroups)
			place(census, member);
	}
	member->last_round = census->round;
}

static bool joins_tree(const struct census *census, const struct member *member)
{
	const struct member *parent = census_find(census, member->stat.parent);
	pid_t pid = (pid_t)member->identity.pid;

	/* After the first round, a listed pid can only be another process's. */
	for (size_t i = 0; census->round == 1 && i < census->scope->pid_count; i++)
		if (census->scope->pids[i] == pid)
			return true;
	if (census->command && census->command->pid && member->stat.parent == getpid())
		return !table_find(&census->command->inherited, &pid, sizeof(pid));
	return parent && parent->in_tree && parent->stat.started_ns <= member->stat.started_ns;
}

/* Pids wrap, so a child can be listed before its parent. */
static void grow_tree(struct census *census)
{
	for (bool grew = true; grew;) {
		grew = false;
		table_for_each(struct member, member, &census->members)
			if (!member->in_tree &&
			    (census->round == 1 || member_is_young(census, member)) &&
			    joins_tree(census, member))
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

int census_take(struct census *census)
{
	pid_t self = getpid();
	DIR *proc;

	if (!census->round && !proc_shows_our_pids())
		return fail(ENOENT, "/proc is not that of this pid namespace; mount one that is");
	proc = opendir("/proc");
	if (!proc)
		return fail(EIO, "cannot list the processes in /proc: %s", strerror(errno));
	census->round++;
	for (struct dirent *entry; (entry = readdir(proc));) {
		int64_t pid;

		if (!parse_integer(entry->d_name, 1, INT32_MAX, &pid) && pid != self)
			count(census, pid, entry->d_ino);
	}
	closedir(proc);
	table_for_each(struct member, member, &census->members) {
		if (member->last_round == census->round)
			continue;
		release_member(member);
		table_remove(&census->members, member);
	}
	grow_tree(census);
	return 0;
}

void census_release(struct census *census)
{
	table_clear(&census->members, release_member);
}
