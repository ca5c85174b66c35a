/* SPDX-License-Identifier: GPL-2.0-only */
/* What tune has changed since boot, kept in a file so that any later run can undo it. */
#ifndef COMMANDS_TUNE_SAVED_H
#define COMMANDS_TUNE_SAVED_H

#include "commands/tune/target.h"

struct entry {
	struct target target;
	struct values old; /* what an undo restores */
	/* Either side of the latest change. It is saved first, so a kill may have left either. */
	struct values from, to;
	/*
	 * The tune that will undo this when it ends, or none. A target can have an entry of each
	 * kind.
	 */
	struct identity holder;
};

static inline bool entry_accounts_for(const struct entry *entry, struct values values)
{
	return same_values(values, entry->to) || same_values(values, entry->from);
}

struct saved {
	int directory; /* locked; negative if there is none */
	const char *path;
	struct hash_map entries; /* oldest first */
	struct json_object *as_found;
};

enum saved_access {
	SAVED_IF_READABLE, /* another user's directory counts as empty */
	SAVED_IF_PRESENT,
	SAVED_CREATE,
};

/* Waits a while for any other tune. Call saved_close() even if this fails. */
int saved_open(struct saved *saved, enum saved_access access);
void saved_close(struct saved *saved);

struct entry *saved_find(const struct saved *saved, const struct target *target, bool held);
struct entry *saved_add(struct saved *saved, const struct entry *entry);

/* Replace the file, atomically: by the entries, or by what it held when it was opened. */
int saved_store(const struct saved *saved);
int saved_revert(const struct saved *saved);

#endif
