/* SPDX-License-Identifier: GPL-2.0-only */
/* Changing what is pinned. Each function returns a negative errno, already reported, on failure. */
#ifndef COMMANDS_GUARD_PINNING_H
#define COMMANDS_GUARD_PINNING_H

#include "commands/guard/object.h"

/* Waits for any other slowpath guard. Returns a descriptor to close when the change is done. */
int lock_guard(void);

/* Before anything is attached. */
int mount_guard_root(void);

/*
 * Pin an attached guard in place of the old one, which goes only then. Fills in the settings'
 * hooks, change and since_ns.
 */
int pin_guard(const struct guard_object *object, struct guard_settings *settings);

/* Returns once nothing is denied any more: 1 if there was a guard, or 0. */
int unpin_guard(void);

/* Whether a slowpath guard that was killed has left programs attached. Only root can tell. */
bool guard_was_interrupted(void);

#endif
