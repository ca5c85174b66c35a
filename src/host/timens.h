/* SPDX-License-Identifier: GPL-2.0-only */
/* Making and entering time namespaces. */
#ifndef HOST_TIMENS_H
#define HOST_TIMENS_H

#include "bpf/offsets.h"

/* Write the offsets for this process's future children. Returns 0 or a negative errno. */
int write_offsets(const struct offsets *offsets);

/*
 * Move this process, which must have one thread, into a new namespace. -EINVAL: the kernel has
 * none.
 */
int enter_new_namespace(const struct offsets *offsets);

#endif
