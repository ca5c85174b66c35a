/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a guard is pinned. Reading it takes no privilege, and loads no program. */
#ifndef PROBES_GUARD_PINS_H
#define PROBES_GUARD_PINS_H

#include "bpf/guard.h"
#include "util/base.h"

/* A bpffs of its own: only root may enter /sys/fs/bpf, and serve gives up its privileges. */
#define GUARD_ROOT "/run/slowpath-guard"
#define GUARD_COUNTS_PIN GUARD_ROOT "/counts"
#define GUARD_DENIALS_PIN GUARD_ROOT "/denials"
/* Holds the pins below, and a link for each hook. */
#define GUARD_CURRENT GUARD_ROOT "/current"
#define SETTINGS_PIN "settings"
#define HOLDERS_PIN "holders"

/* The names of the hooks' programs, and of their links' pins. */
extern const char *const guard_hooks[GUARD_HOOKS];

bool guard_root_is_mounted(void);

/* Whether the first process has the mount, which this mount namespace may not have been given. */
bool guard_root_is_mounted_for_init(void);

/* False in a container that has a /run of its own. */
bool guard_would_be_seen(void);

bool in_initial_pid_namespace(void);

/* A descriptor or a negative errno, which is -EPROTO if the map's values are of another size. */
int open_pinned_map(const char *path, size_t value_size, bool writable);

/* 0 if it cannot be read. */
uint64_t read_guard_count(int counts, enum guard_count which);

#endif
