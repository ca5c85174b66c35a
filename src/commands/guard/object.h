/* SPDX-License-Identifier: GPL-2.0-only */
/* Load the guard's programs and attach them. Until they are pinned, they end with the process. */
#ifndef COMMANDS_GUARD_OBJECT_H
#define COMMANDS_GUARD_OBJECT_H

#include "bpf/guard.h"
#include "util/hash_map.h"

/* Starts zeroed. */
struct guard_object {
	struct bpf_object *bpf;
	struct bpf_link *links[GUARD_HOOKS]; /* NULL for those that the policy has no use for */
	bool shares_denials; /* with the guard before it, so they are pinned already */
};

/* These return 0 or a negative errno, already reported. */

/* What can be told without loading anything. */
int require_guard_support(void);

/* names is from resolve_callers(). This also proves that LSM programs run. */
int guard_object_load(struct guard_object *object, const struct guard_config *config,
		      const struct hash_map *names);
int guard_object_attach(struct guard_object *object, const struct guard_config *config);

int guard_object_map(const struct guard_object *object, const char *name);
void guard_object_close(struct guard_object *object);

#endif
