/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields that name a process, shared by many record types. */
#ifndef RECORD_TYPES_PROCESS_H
#define RECORD_TYPES_PROCESS_H

#include "record/record.h"

struct process {
	struct num pid;
	struct num ns_pid;
	struct num parent_pid;
	struct num started_ns;
	const char *comm;
	const char *cgroup;
	const char *unit;
	const char *container;
	const char *workload;
	/* Only in records that have ACTOR_FIELDS. */
	const char *exe;
	struct num uid;
	const char *user;
	const char *parent_comm;
};

#define PROCESS_FIELDS(type)                                                                       \
	FIELD_AS("pid", type, process.pid, KEY | STARTS_PROCESS, "process id on the host", NULL),  \
		FIELD_AS("ns_pid", type, process.ns_pid, 0,                                        \
			 "process id in its own pid namespace, if that differs", NULL),            \
		FIELD_AS("parent_pid", type, process.parent_pid, 0, "its parent's id on the host", \
			 NULL),                                                                    \
		FIELD_AS("started_ns", type, process.started_ns, KEY,                              \
			 "when the process started, which tells apart two with one pid", NULL),    \
		FIELD_AS("comm", type, process.comm, KEY, "process name", NULL),                   \
		FIELD_AS("cgroup", type, process.cgroup, 0, "path in the cgroup v2 hierarchy",     \
			 NULL),                                                                    \
		FIELD_AS("unit", type, process.unit, 0,                                            \
			 "systemd unit, from the cgroup, or a v1 cgroup if that is the root",      \
			 NULL),                                                                    \
		FIELD_AS("container_id", type, process.container, 0,                               \
			 "container id or name, from the same", NULL),                             \
		FIELD_AS("workload", type, process.workload, KEY,                                  \
			 "its container's name, else its service, else its own name and cgroup",   \
			 NULL)

/* For a process that changed, or tried to change, something that the whole host shares. */
#define ACTOR_FIELDS(type)                                                                          \
	PROCESS_FIELDS(type),                                                                       \
		FIELD_AS(                                                                           \
			"exe", type, process.exe, 0,                                                \
			"its executable's path in its mount namespace, if that is under 256 bytes", \
			NULL),                                                                      \
		FIELD_AS("uid", type, process.uid, 0, "its real user id on the host", NULL),        \
		FIELD_AS("user", type, process.user, 0,                                             \
			 "that user's name in the host's `/etc/passwd`", NULL),                     \
		FIELD_AS("parent_comm", type, process.parent_comm, 0, "its parent's name", NULL)

#define CONTAINER_ID_DIGITS 64

/* Container engines show the first twelve digits of an id. A name is left whole. */
struct text512 short_container_id(const char *id);

/* "memcached (pid 812)" */
struct text512 process_name(const struct process *process);

/*
 * "date (pid 7, /usr/bin/date, run by root from cron (pid 5) in cron.service)", less whatever is
 * not known. Long parts are shortened, to leave room for a sentence around it.
 */
struct text512 actor_name(const struct process *process);

/* The process of a record that has PROCESS_FIELDS, or NULL. */
const struct process *record_process(const struct record *record);

#endif
