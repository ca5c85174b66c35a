/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a host, or of a recording, that the user asked about. */
#ifndef RECORD_SCOPE_H
#define RECORD_SCOPE_H

#include "bpf/common.h"
#include "record/types/process.h"

/* Zeroed, it admits everything. */
struct scope {
	const char *probes; /* comma-separated */
	int64_t pids[MAX_SCOPE_PIDS];
	size_t pid_count;
	const char *comm;
	const char *cgroup; /* from the root of the hierarchy, without a trailing slash */
	const char *unit;
	const char *container;
	const char *interface;
};

/* The second of each may be NULL. The kernel keeps only the first 15 bytes of a name. */
bool comm_matches(const char *wanted, const char *comm);
bool cgroup_within(const char *ancestor, const char *cgroup);

/* Whether it has an option that only a process's cgroup can meet; and any option for processes. */
bool scope_has_place(const struct scope *scope);
bool scope_narrows_processes(const struct scope *scope);

/* Whether a process is where the scope's cgroup, unit and container say. */
bool scope_places(const struct scope *scope, const struct process *process);
/* And has its comm. The pids are for the caller to check. */
bool scope_matches(const struct scope *scope, const struct process *process);

/* For a header: the options given, over those of an earlier header, which may be NULL. */
struct json_object *describe_scope(const struct scope *scope, struct json_object *earlier);

/*
 * A header's scope as it is typed: "--comm postgres". Its options for processes, devices or both.
 */
struct text512 scope_as_options(struct json_object *scope, bool processes, bool interface);

#endif
