/* SPDX-License-Identifier: GPL-2.0-only */
/* The guard that is pinned, and whether it does what it was loaded to do. */
#ifndef PROBES_GUARD_STATE_H
#define PROBES_GUARD_STATE_H

#include "record/types/guard.h"

/*
 * Free it with record_free(). change, which may be NULL, gets the guard's place in COUNT_CHANGES,
 * and is left alone if there is no guard to read.
 */
__attribute__((returns_nonnull)) struct guard_state *read_guard_state(uint64_t *change);

/* Returns 0 or a negative errno. */
int read_guard_settings(struct guard_settings *settings);

/* Where a path leads now; all zero if nowhere. */
struct guard_place place_of_path(const char *path);

#endif
