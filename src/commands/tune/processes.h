/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's processes, and which of them descend from those that the user named. */
#ifndef COMMANDS_TUNE_PROCESSES_H
#define COMMANDS_TUNE_PROCESSES_H

#include "commands/tune/sets.h"
#include "host/command.h"
#include "host/proc_stat.h"
#include "record/scope.h"

struct scanned_process {
	struct identity identity;
	struct proc_stat stat;
	char *cgroup, *unit, *container, *container_name; /* those that the scan reads */
	bool in_tree;
	ino_t inode; /* of its directory in /proc, which a new process with its pid does not share
		      */
	int64_t first_round, last_round;

	/* For whoever looks for its epoll sets. */
	struct fd_cursor cursor;
	struct hash_map known_fds;
	bool refused;
};

/* Starts zeroed but for the first two. */
struct process_scan {
	const struct scope *scope;     /* its pids are roots of the tree */
	const struct command *command; /* and so is what this has started, if not NULL */
	bool with_cgroups, with_container_names;
	int64_t round;
	struct hash_map members; /* by pid; slowpath is not among them */
};

/* Before the first round: have it read what member_matches() needs for this scope. */
void scan_prepare_for(struct process_scan *scan, const struct scope *scope);

/* Take it again. Only new processes, and a few of the others, cost more than a directory entry. */
int process_scan_refresh(struct process_scan *scan);
void scan_release(struct process_scan *scan);

struct scanned_process *scan_find(const struct process_scan *scan, int64_t pid);

/* Whether it appeared within the last 20 rounds, and so may still be setting itself up. */
bool member_is_young(const struct process_scan *scan, const struct scanned_process *member);

/* Whether it has the scope's name and is in its cgroup, unit and container. */
bool member_matches(const struct scanned_process *member, const struct scope *scope);

#endif
