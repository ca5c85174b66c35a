// SPDX-License-Identifier: GPL-2.0-only
#include "probes/actors.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

#include "host/cgroups.h"
#include "host/users.h"
#include "probes/maps.h"
#include "util/text.h"

struct cgroup {
	char *path, *unit, *container;
	bool cut;  /* the path is an ancestor's, as its own is too long */
	bool kept; /* while trimming */
};

/* From the heap, or NULL if the map lacks any of it. */
static char *name_of(const struct attachment *bpf, __u64 id, __u64 *parent_id)
{
	struct cgroup_piece_key key = { id };
	struct cgroup_piece piece;
	char *name = NULL;

	while (!bpf_map_lookup_elem(map_fd(bpf, "cgroup_names"), &key, &piece) && piece.parent_id) {
		*parent_id = piece.parent_id;
		append(&name, "%s", piece.text);
		if (strlen(piece.text) < CGROUP_PIECE_LENGTH)
			return name;
		key.offset += CGROUP_PIECE_LENGTH;
	}
	free(name);
	return NULL;
}

static struct cgroup *cgroup_of(const struct attachment *bpf, struct hash_map *paths, __u64 id,
				int depth)
{
	struct cgroup *known = hash_map_find(paths, &id, sizeof(id));
	const struct cgroup *parent;
	__u64 parent_id = 0;
	char *name, *path;
	bool cut = false;

	if (known || depth > MAX_CGROUP_DEPTH)
		return known;
	name = name_of(bpf, id, &parent_id);
	if (!name)
		return NULL;
	if (parent_id == NO_PARENT_CGROUP) {
		path = xstrdup("/");
	} else if ((parent = cgroup_of(bpf, paths, parent_id, depth + 1))) {
		path = xasprintf("%s/%s", parent->path[1] ? parent->path : "", name);
		cut = parent->cut || strlen(path) >= CGROUP_PATH_SIZE;
		if (cut)
			replace_text(&path, parent->path);
	} else {
		path = NULL;
	}
	free(name);
	if (!path)
		return NULL;
	known = hash_map_get(paths, &id, sizeof(id), sizeof(*known), NULL);
	*known = (struct cgroup){ path, cgroup_unit(path), cgroup_container(path), .cut = cut };
	return known;
}

struct process process_without_cgroup(const struct actor *actor)
{
	return (struct process){
		.pid = NUM(actor->pid),
		.ns_pid = NUM_IF(actor->ns_pid && actor->ns_pid != actor->pid, actor->ns_pid),
		.parent_pid = NUM_IF(actor->parent_pid, actor->parent_pid),
		.started_ns = NUM(actor->started_ns),
		.comm = actor->comm,
	};
}

struct process process_of(const struct attachment *bpf, struct hash_map *cgroup_paths,
			  const struct actor *actor)
{
	struct process process = process_without_cgroup(actor);
	const struct cgroup *cgroup;

	if (!actor->pid)
		return (struct process){ 0 };
	cgroup = cgroup_of(bpf, cgroup_paths, actor->cgroup_id, 0);
	if (!cgroup)
		return process;
	/* For a v1 cgroup, v2 has it in the root, and the path tells only whose it is. */
	process.cgroup = actor->cgroup_id >> CGROUP_HIERARCHY_SHIFT ? "/" : cgroup->path;
	process.unit = cgroup->unit;
	process.container = cgroup->container;
	return process;
}

void add_actor_details(struct process *process, const struct actor_details *details)
{
	if (!process->pid.known)
		return;
	process->uid = NUM(details->uid);
	process->user = user_name(details->uid);
	if (process->parent_pid.known && *details->parent_comm)
		process->parent_comm = details->parent_comm;
	if (details->exe_whole && details->exe_start < ACTOR_EXE_SIZE - 1)
		process->exe = details->exe + details->exe_start;
}

const char *placing_path_of(const struct attachment *bpf, struct hash_map *cgroup_paths,
			    const struct actor *actor)
{
	const struct cgroup *cgroup = cgroup_of(bpf, cgroup_paths, actor->cgroup_id, 0);

	return cgroup ? cgroup->path : NULL;
}

static void free_path(void *value)
{
	struct cgroup *cgroup = value;

	free(cgroup->path);
	free(cgroup->unit);
	free(cgroup->container);
}

void free_cgroup_paths(struct hash_map *cgroup_paths)
{
	hash_map_clear(cgroup_paths, free_path);
}

static bool count_name(void *count, const void *key, const void *piece)
{
	++*(size_t *)count;
	return false;
}

struct trimming {
	const struct attachment *bpf;
	struct hash_map *paths;
};

static void keep_path(struct trimming *trimming, __u64 id)
{
	struct cgroup *cgroup = cgroup_of(trimming->bpf, trimming->paths, id, 0);

	if (cgroup)
		cgroup->kept = true;
}

static bool take_name(void *trimming, const void *key, const void *piece)
{
	__u64 parent_id = ((const struct cgroup_piece *)piece)->parent_id;

	/* A program is still writing to it. */
	if (!parent_id)
		return false;
	keep_path(trimming, parent_id);
	keep_path(trimming, ((const struct cgroup_piece_key *)key)->id);
	return true;
}

/*
 * The map is what fills, as the programs name cgroups that no record asks for. Counts and events
 * still on their way need the names that it loses, so those stay here until the next time.
 */
void trim_cgroup_paths(const struct attachment *bpf, struct hash_map *cgroup_paths)
{
	size_t names = 0;

	map_for_each(bpf, "cgroup_names", count_name, &names);
	if (names < MAX_CGROUP_PIECES / 2)
		return;
	map_for_each(bpf, "cgroup_names", take_name, &(struct trimming){ bpf, cgroup_paths });
	hash_map_for_each(struct cgroup, cgroup, cgroup_paths) {
		if (cgroup->kept) {
			cgroup->kept = false;
		} else {
			free_path(cgroup);
			hash_map_remove(cgroup_paths, cgroup);
		}
	}
}
