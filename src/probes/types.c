// SPDX-License-Identifier: GPL-2.0-only
#include "probes/types.h"

#include <bpf/btf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base.h"

struct type_copy {
	const struct btf *from;
	struct btf *to;
	__u32 *ids; /* by the id in `from`; 0 until the type is copied */
	int error;
};

/* The copy still refers to other types by their old ids. */
static __u32 copy_type(struct type_copy *copy, __u32 from_id)
{
	if (from_id >= btf__type_cnt(copy->from)) {
		copy->error = -EINVAL;
		return 0;
	}
	if (from_id && !copy->ids[from_id]) {
		int id = btf__add_type(copy->to, copy->from, btf__type_by_id(copy->from, from_id));

		if (id < 0)
			copy->error = id;
		else
			copy->ids[from_id] = id;
	}
	return copy->ids[from_id];
}

/* Where a type holds the id of one of its parts, or NULL past the last. Copying moves it. */
static __u32 *part_of(struct type_copy *copy, __u32 id, int index)
{
	struct btf_type *type = (struct btf_type *)btf__type_by_id(copy->to, id);

	if (btf_is_composite(type))
		return index < btf_vlen(type) ? &btf_members(type)[index].type : NULL;
	if (btf_is_array(type) && index < 2)
		return index ? &btf_array(type)->index_type : &btf_array(type)->type;
	if (btf_is_ptr(type))
		type->type = 0;
	return !index && (btf_is_mod(type) || btf_is_typedef(type)) ? &type->type : NULL;
}

static bool is_relocated_by_name(const struct btf_type *type)
{
	return type->name_off &&
	       (btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type));
}

/* The next type that CO-RE would take for a program's type of this name, or 0. */
static __u32 next_candidate(struct btf_index *index, const char *name, __u32 id)
{
	while ((id = btf_index_next(index, name, id)))
		if (is_relocated_by_name(btf__type_by_id(index->btf, id)))
			break;
	return id;
}

/* As in libbpf, a module is searched only for what the kernel lacks. */
static void copy_candidates(struct type_copy *copy, struct btf_index *index,
			    struct btf_index *kernel, const char *flavour)
{
	const char *suffix = strstr(flavour, "___");
	char *name = must_have(strndup(flavour, suffix ? (size_t)(suffix - flavour) : SIZE_MAX));

	if (index == kernel || !next_candidate(kernel, name, 0))
		for (__u32 id = 0; (id = next_candidate(index, name, id));)
			copy_type(copy, id);
	free(name);
}

/* A struct that is only a part loses its name, or a module's could rival the kernel's. */
static void copy_parts(struct type_copy *copy, __u32 first_id)
{
	__u32 first_part = btf__type_cnt(copy->to);

	for (__u32 id = first_id; id < btf__type_cnt(copy->to); id++) {
		struct btf_type *type = (struct btf_type *)btf__type_by_id(copy->to, id);

		if (id >= first_part && btf_is_composite(type))
			type->name_off = 0;
		for (int index = 0; part_of(copy, id, index); index++) {
			__u32 part = copy_type(copy, *part_of(copy, id, index));

			*part_of(copy, id, index) = part;
		}
	}
}

static int copy_used_types(struct btf *to, struct btf_index *index, struct btf_index *kernel,
			   const struct btf *programs)
{
	struct type_copy copy = {
		.from = index->btf,
		.to = to,
		.ids = xalloc(btf__type_cnt(index->btf) * sizeof(*copy.ids)),
	};
	__u32 first_id = btf__type_cnt(to);

	for (__u32 id = 1; id < btf__type_cnt(programs); id++) {
		const struct btf_type *type = btf__type_by_id(programs, id);

		if (is_relocated_by_name(type))
			copy_candidates(&copy, index, kernel,
					btf__name_by_offset(programs, type->name_off));
	}
	copy_parts(&copy, first_id);
	free(copy.ids);
	return copy.error;
}

static int write_to_memory(const struct btf *btf)
{
	__u32 size;
	const void *raw = must_have((void *)btf__raw_data(btf, &size));
	int fd = memfd_create("slowpath-types", MFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (write(fd, raw, size) == size)
		return fd;
	close(fd);
	return -ENOSPC;
}

int write_reduced_btf(struct features *features, const struct btf *programs)
{
	struct btf *reduced = must_have(btf__new_empty());
	int result = copy_used_types(reduced, &features->kernel, &features->kernel, programs);

	hash_map_for_each(struct kernel_module, module, &features->modules)
		if (!result && module->types.btf)
			result = copy_used_types(reduced, &module->types, &features->kernel,
						 programs);
	if (!result)
		result = write_to_memory(reduced);
	btf__free(reduced);
	return result;
}
