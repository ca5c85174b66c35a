/* SPDX-License-Identifier: GPL-2.0-only */
/* Search BTF by name. libbpf's search decodes every type, which takes milliseconds. */
#ifndef PROBES_BTF_INDEX_H
#define PROBES_BTF_INDEX_H

#include <linux/types.h>
#include <stdbool.h>
#include <wchar.h>

/* With no BTF it finds nothing. Of a module's, it finds only the module's own types. */
struct btf_index {
	struct btf *btf;
	wchar_t *digests; /* of each type's name, in a form that libc searches quickly */
};

/* Frees the BTF too. */
void btf_index_release(struct btf_index *index);

/* The id of the next type with a name, or 0. Begin after 0. */
__u32 btf_index_next(struct btf_index *index, const char *name, __u32 after);

/* The id of the type with a name and a BTF_KIND_, or 0. */
__u32 btf_index_find(struct btf_index *index, const char *name, unsigned int kind);

/* A "function" or a "struct.field". */
bool btf_index_has(struct btf_index *index, const char *name);

#endif
