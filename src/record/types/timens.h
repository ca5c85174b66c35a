/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_TIMENS_H
#define RECORD_TYPES_TIMENS_H

#include "record/types/process.h"

struct time_namespace {
	struct num ns;
	struct num monotonic_ns;
	struct num boottime_ns;
};

struct timens_offsets {
	struct record record;
	struct time_namespace time;
	const char *cause;
	struct num for_children;
	const char *error;
	struct num requested_monotonic_ns;
	struct num requested_boottime_ns;
	struct process process;
};

struct timens_enter {
	struct record record;
	struct time_namespace time;
	const char *how;
	struct process process;
};

struct timens_applied {
	struct record record;
	struct num ns;
	struct process process;
	const char *operation;
	const char *clock;
	struct num offset_ns;
	struct num observed_ns;
	struct num count;
};

struct timens_members {
	struct record record;
	const char *container;
	struct num pid_ns;
	struct num census;
	struct time_namespace time;
	struct num processes;
	struct num sets;
	struct num ended;
	struct num out_of_scope;
	struct process process;
};

extern const struct record_type timens_offsets_type, timens_enter_type, timens_applied_type,
	timens_members_type;

#define TIMENS_RECORD_TYPES \
	&timens_offsets_type, &timens_enter_type, &timens_applied_type, &timens_members_type

/* "monotonic +3600 s, boottime -0.5 s" */
struct text512 offsets_name(const struct time_namespace *time);

#endif
