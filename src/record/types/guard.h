/* SPDX-License-Identifier: GPL-2.0-only */
/* The guard that is loaded, and what it denies. */
#ifndef RECORD_TYPES_GUARD_H
#define RECORD_TYPES_GUARD_H

#include "bpf/guard.h"
#include "record/types/process.h"

#define GUARD_ENFORCE "enforce"
#define GUARD_AUDIT "audit"
#define GUARD_OFF "off"
#define GUARD_UNKNOWN "unknown"

/* Executables and units, sorted and split by commas. "" is nobody, and NULL guards nothing. */
struct guard_lists {
	const char *callers[GUARD_ACTIONS];
};

struct guard_state {
	struct record record;
	const char *mode;
	struct num enforcing;
	const char *policy;
	struct guard_lists lists;
	struct num since_ns;
	const char *fault;
	const char *detail;
};

struct guard_denial_record {
	struct record record;
	const char *action;
	const char *route;
	const char *mode;
	struct process process;
};

extern const struct record_type guard_state_type, guard_denial_type;

#define GUARD_RECORD_TYPES &guard_state_type, &guard_denial_type

struct guard_action_words {
	const char *name, *key; /* in a denial, and in a policy */
	const char *deed;	/* "step the clock" */
};

extern const struct guard_action_words guard_actions[GUARD_ACTIONS];

bool guards_anything(const struct guard_lists *lists);

/* Takes the next name from a list, and moves the list on. From the heap, or NULL at the end. */
char *next_caller(const char **list);

/* "only chrony.service may step the clock", "anyone may steer the clock" */
struct text512 show_permission(const struct guard_lists *lists, enum guard_action action);

/* For a state that has a fault: what is wrong, as a clause; and what to do, as a sentence. */
struct text512 guard_fault_story(const struct guard_state *state);
const char *guard_fault_remedy(const struct guard_state *state);

#endif
