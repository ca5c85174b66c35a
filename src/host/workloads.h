/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives each record of a process its workload's name, as records leave the host that they are of.
 */
#ifndef HOST_WORKLOADS_H
#define HOST_WORKLOADS_H

#include "record/record.h"
#include "util/hash_map.h"

struct workload_namer {
	struct sink sink;
	struct sink *next;
	const char *root; /* as in tree.h */
	struct hash_map containers;
};

void workload_namer_init(struct workload_namer *namer, const char *root, struct sink *next);
void workload_namer_release(struct workload_namer *namer);

#endif
