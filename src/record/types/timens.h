/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_TIMENS_H
#define RECORD_TYPES_TIMENS_H

#include "bpf/offsets.h"
#include "record/types/process.h"

struct time_namespace {
	struct num ns;
	struct num offsets_ns[OFFSET_CLOCKS]; /* all known, or none */
};

struct timens_offsets {
	struct record record;
	struct time_namespace time;
	const char *cause;
	struct num for_children;
	const char *error;
	struct num requested_ns[OFFSET_CLOCKS];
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

struct time_namespace namespace_with(struct num ns, const struct offsets *offsets);
bool offsets_known(const struct time_namespace *time);

/* How far apart they are for one clock, and for any; and how far one is from the host. */
int64_t offset_gap_ns(const struct time_namespace *a, const struct time_namespace *b,
		      enum offset_clock clock);
int64_t largest_gap_ns(const struct time_namespace *a, const struct time_namespace *b);
int64_t largest_offset_ns(const struct time_namespace *time);

/* "monotonic +3600 s, boottime -0.5 s" */
struct text512 offsets_name(const struct time_namespace *time);

#endif
