/* SPDX-License-Identifier: GPL-2.0-only */
/* From the executables and units of a policy to the names that the programs look up. */
#ifndef COMMANDS_GUARD_NAMES_H
#define COMMANDS_GUARD_NAMES_H

#include "record/types/guard.h"
#include "util/hash_map.h"

struct name_entry {
	struct guard_name key;
	struct guard_node node;
};

/* Fills a map of struct name_entry. Returns a negative errno after reporting each bad name. */
int resolve_callers(const struct guard_lists *lists, struct hash_map *names);

#endif
