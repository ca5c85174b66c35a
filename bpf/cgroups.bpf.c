// SPDX-License-Identifier: GPL-2.0-only
/* A task's cgroup, its name, and whether it lies within the path that the user gave. */
#include "cgroups.bpf.h"

#define SCOPE_CACHE_SLOTS 512

/*
 * Read here, because a short-lived container's cgroup is gone before the loader could look. The
 * entries are preallocated: with interrupts off, as when the clock is stepped, the kernel has at
 * most four to give, and a new path can need any number.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CGROUP_PIECES);
	__type(key, struct cgroup_piece_key);
	__type(value, struct cgroup_piece);
} cgroup_names SEC(".maps");

static const struct cgroup_piece blank_piece;

/* A cgroup is never renamed, nor its id reused. A slot holds id << 1 | in scope. */
static volatile __u64 scope_cache[SCOPE_CACHE_SLOTS];

struct naming {
	__u64 leaf;
	__u64 offset; /* in the name at this level */
	__u64 parent_id;
	__u64 level;
};

/*
 * From the root down, so that a cgroup with a name has ancestors with names. Returns whether to
 * stop. Newer verifiers go through a loop's body several times, but a global function only once.
 */
__noinline int remember_piece(struct naming *naming)
{
	struct cgroup_piece_key key;
	struct cgroup_piece *piece;
	struct cgroup *cgroup;

	if (!naming)
		return true;
	cgroup = ancestor_at((void *)naming->leaf, naming->level);
	key = (struct cgroup_piece_key){ cgroup_id_of(cgroup), naming->offset };
	/* It is filled in place, as the callers have little stack to spare. */
	bpf_map_update_elem(&cgroup_names, &key, &blank_piece, BPF_NOEXIST);
	piece = bpf_map_lookup_elem(&cgroup_names, &key);
	if (!piece)
		return true;
	if (!piece->parent_id) {
		bpf_probe_read_kernel_str(piece->text, sizeof(piece->text),
					  BPF_CORE_READ(cgroup, kn, name) + key.offset);
		piece->parent_id = naming->parent_id;
	}
	if (piece->text[CGROUP_PIECE_LENGTH - 1]) {
		naming->offset += CGROUP_PIECE_LENGTH;
		return false;
	}
	naming->parent_id = key.id;
	naming->offset = 0;
	naming->level++;
	return (__u64)cgroup == naming->leaf;
}

static long next_piece(__u32 index, struct naming *naming)
{
	long stop = remember_piece(naming);

	/* clang knows that this is 0 or 1, but the verifier must see it. */
	barrier_var(stop);
	return stop & 1;
}

__noinline __u64 remember_cgroup(__u64 cgroup_address)
{
	struct cgroup *cgroup = (void *)cgroup_address;
	struct cgroup_piece_key key = {};
	struct naming naming = { .parent_id = NO_PARENT_CGROUP };

	if (BPF_CORE_READ(cgroup, level) > MAX_CGROUP_DEPTH)
		cgroup = ancestor_at(cgroup, MAX_CGROUP_DEPTH);
	naming.leaf = (__u64)cgroup;
	key.id = cgroup_id_of(cgroup);
	if (key.id && !bpf_map_lookup_elem(&cgroup_names, &key))
		bpf_loop(MAX_CGROUP_PIECES / 2, next_piece, &naming, 0);
	return key.id;
}

struct name_comparison {
	struct cgroup *leaf;
	const char *name; /* the rest of the name at this level */
	__u64 level, leaf_level;
	__u64 matched;
};

static long find_mount_root(__u32 level, struct name_comparison *comparison)
{
	if (cgroup_id_of(ancestor_at(comparison->leaf, level)) != config.cgroup_root_id)
		return 0;
	comparison->level = level;
	comparison->matched = true;
	return 1;
}

static long compare_character(__u32 index, struct name_comparison *comparison)
{
	char wanted = config.cgroup_path[index % CGROUP_PATH_SIZE], found = 0;
	struct cgroup *next;

	if (index)
		bpf_probe_read_kernel(&found, 1, comparison->name++);
	if (wanted != '/') {
		comparison->matched = !wanted && !found;
		if (!wanted || wanted != found)
			return 1;
		return 0;
	}
	if (found || comparison->level == comparison->leaf_level)
		return 1;
	next = ancestor_at(comparison->leaf, ++comparison->level);
	comparison->name = BPF_CORE_READ(next, kn, name);
	return 0;
}

/* By name, since a service that restarts gets a new cgroup with the old path. */
__noinline int cgroup_in_scope(__u64 cgroup_address)
{
	struct cgroup *cgroup = (void *)cgroup_address;
	struct name_comparison comparison = { cgroup, .leaf_level = BPF_CORE_READ(cgroup, level) };
	__u64 id = cgroup_id_of(cgroup), known = scope_cache[id % SCOPE_CACHE_SLOTS];

	/* Kernels before 6.8 verify a global function that nothing calls. */
	if (!config.cgroup_root_id)
		return true;
	if (known >> 1 == id)
		return known & 1;
	bpf_loop(comparison.leaf_level + 1, find_mount_root, &comparison, 0);
	if (comparison.matched) {
		comparison.matched = false;
		bpf_loop(CGROUP_PATH_SIZE, compare_character, &comparison, 0);
	}
	scope_cache[id % SCOPE_CACHE_SLOTS] = id << 1 | comparison.matched;
	return comparison.matched;
}
