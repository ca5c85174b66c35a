/* SPDX-License-Identifier: GPL-2.0-only */
/* From the kernel's description of a process to a record's. */
#ifndef PROBES_ACTORS_H
#define PROBES_ACTORS_H

#include "bpf/actor_details.h"
#include "probes/attach.h"
#include "util/hash_map.h"

struct process process_without_cgroup(const struct actor *actor);
struct process process_of(const struct attachment *bpf, struct hash_map *cgroup_paths,
			  const struct actor *actor);

/* Adds what ACTOR_FIELDS has, if the process is known. The text is good as long as details is. */
void add_actor_details(struct process *process, const struct actor_details *details);

/* Call between intervals: makes room for new cgroups once there are many. */
void trim_cgroup_paths(const struct attachment *bpf, struct hash_map *cgroup_paths);
/* In whichever hierarchy places it, or NULL. */
const char *placing_path_of(const struct attachment *bpf, struct hash_map *cgroup_paths,
			    const struct actor *actor);

void free_cgroup_paths(struct hash_map *cgroup_paths);

#endif
