/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a recording's processes are those that --pid lists, or descend from them. */
#ifndef RECORD_FAMILY_H
#define RECORD_FAMILY_H

#include "record/scope.h"
#include "util/hash_map.h"

/* Starts zeroed, but for the scope. */
struct process_family {
	const struct scope *scope;
	struct hash_map members, unrelated;
	struct record *listed[MAX_SCOPE_PIDS]; /* a record of each */
};

/* Give it every record of a process, since it learns from each. */
bool family_admits(struct process_family *family, const struct record *record);

/* Keep count of a record that was not admitted. */
void family_note_unrelated(struct process_family *family, const struct record *record);

/*
 * A recording has no line for a quiet process, so the chain to a grandchild can be broken. Visit
 * the events of each process that was left out and may yet be a descendant, until a visit fails.
 */
int family_for_each_doubt(const struct process_family *family,
			  int (*visit)(void *context, const char *signal, int64_t count),
			  void *context);

void family_release(struct process_family *family);

#endif
