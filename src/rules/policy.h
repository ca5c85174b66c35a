/* SPDX-License-Identifier: GPL-2.0-only */
/* What a host must do: how each rule is to be applied, and the tuning that should be in place. */
#ifndef RULES_POLICY_H
#define RULES_POLICY_H

#include "record/record.h"
#include "record/scope.h"
#include "record/tuning.h"
#include "record/types/guard.h"
#include "util/hash_map.h"

#define MAX_PARAMETERS 4

enum parameter_kind {
	PARAMETER_COUNT,
	PARAMETER_DURATION, /* in nanoseconds */
	PARAMETER_SHARE,    /* in parts of SHARE_WHOLE */
	PARAMETER_NAMES,
};

struct parameter {
	const char *key;
	enum parameter_kind kind;
	const char *help;
	struct num fallback;
	bool required;
};

/* Absent if it was not given and has no fallback. */
struct argument {
	struct num number;
	const char *names; /* each followed by a newline */
};

enum selector_keys {
	BY_PROCESS = 1 << 0, /* comm, cgroup, unit and container */
	BY_QUEUE = 1 << 1,   /* interface and queue */
};

/* Zeroed, it selects everything. */
struct selector {
	const char *comm, *cgroup, *interface;
	struct num queue;
	const char *unit, *container;
};

enum severity {
	SEVERITY_FAIL,
	SEVERITY_WARN,
	SEVERITY_OFF,
};

/* One entry of a policy's rules: a rule, where it applies, and its thresholds. */
struct policy_entry {
	const struct rule *rule;
	struct selector selector;
	enum severity severity;
	struct argument arguments[MAX_PARAMETERS];
	int line; /* 0 for a rule as it is built in */
};

struct policy {
	char *path;
	struct hash_map entries; /* of struct policy_entry, in the file's order */
	struct hash_map tunings; /* of struct tuning, in the file's order */
	struct guard_lists guard;
	bool without_defaults, without_promises; /* leave out the rules that it does not name */
	struct hash_map texts;			 /* owns what the rest points to */
};

struct policy_entry built_in_entry(const struct rule *rule);
/* Whether a policy demands it. Making a rule a warning, and no more, asks nothing new of it. */
bool entry_was_asked_for(const struct policy_entry *entry);

/* One for the processes of a scope, apart from its pids. */
struct selector selector_for(const struct scope *scope);
/* Whether it selects by something that only a process's cgroup tells. */
bool selector_has_place(const struct selector *selector);
/* Which of enum selector_keys it uses. */
unsigned int selector_keys(const struct selector *selector);
/* Whether all that the first selects, the second does too. */
bool selector_within(const struct selector *inner, const struct selector *outer);
/* "postgres in /system.slice", "eth0 queue 2" */
struct text512 selector_name(const struct selector *selector);

/* Whether a list holds a name; and a process's name, of which the kernel keeps 15 bytes. */
bool names_include(const char *names, const char *name);
bool names_include_comm(const char *names, const char *comm);
/* "tsc, kvm-clock", or "none" */
struct text512 show_names(const char *names);

#endif
