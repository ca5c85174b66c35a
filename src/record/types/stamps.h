/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_STAMPS_H
#define RECORD_TYPES_STAMPS_H

#include "record/types/process.h"

struct stamp_mount {
	struct record record;
	const char *mount;
	const char *filesystem;
	const char *mode;
	struct num granularity_ns;
	struct num resolution_ns;
};

struct stamp_collision {
	struct record record;
	const char *file;
	struct num inode;
	struct num mtime_ns;
	struct num ctime_ns;
	struct num granularity_ns;
	const char *cause;
	struct process process;
	struct num reader_pid;
	const char *reader_comm;
};

struct stamp_set {
	struct record record;
	const char *file;
	struct num mtime_ns;
	struct process process;
};

struct stamp_unwatched {
	struct record record;
	const char *file;
	const char *route;
	struct process process;
	struct num reader_pid;
	const char *reader_comm;
};

extern const struct record_type stamp_mount_type, stamp_collision_type, stamp_set_type,
	stamp_unwatched_type;

#define STAMP_RECORD_TYPES \
	&stamp_mount_type, &stamp_collision_type, &stamp_set_type, &stamp_unwatched_type

struct text512 collision_remedy(const struct stamp_collision *collision);

/* "make (pid 7) queried out.db while app (pid 9) had it mapped for writing" */
struct text512 unwatched_story(const struct stamp_unwatched *unwatched);

#endif
