// SPDX-License-Identifier: GPL-2.0-only
#include "probes/btf_index.h"

#include <bpf/btf.h>
#include <stdlib.h>
#include <string.h>

#include "util/base.h"

static wchar_t digest(const char *name)
{
	size_t length = name ? strlen(name) : 0;

	return length ? (wchar_t)(length << 16 | (__u8)name[0] << 8 | (__u8)name[length - 1]) : 0;
}

static const char *name_of(const struct btf *btf, __u32 id)
{
	return btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
}

/* A module's ids carry on from the kernel's. */
static wchar_t *digest_names(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);
	__u32 types = btf__type_cnt(btf);
	wchar_t *digests = xalloc(types * sizeof(*digests));

	for (__u32 id = base ? btf__type_cnt(base) : 1; id < types; id++)
		digests[id] = digest(name_of(btf, id));
	return digests;
}

void btf_index_release(struct btf_index *index)
{
	btf__free(index->btf);
	free(index->digests);
	*index = (struct btf_index){ 0 };
}

__u32 btf_index_next(struct btf_index *index, const char *name, __u32 after)
{
	const wchar_t *end;

	if (!index->btf)
		return 0;
	if (!index->digests)
		index->digests = digest_names(index->btf);
	end = index->digests + btf__type_cnt(index->btf);
	for (const wchar_t *at = index->digests + after + 1;
	     (at = wmemchr(at, digest(name), end - at)); at++)
		if (same_text(name_of(index->btf, at - index->digests), name))
			return at - index->digests;
	return 0;
}

__u32 btf_index_find(struct btf_index *index, const char *name, unsigned int kind)
{
	for (__u32 id = 0; (id = btf_index_next(index, name, id));)
		if (btf_kind(btf__type_by_id(index->btf, id)) == kind)
			return id;
	return 0;
}

static bool has_member(const struct btf *btf, __u32 type_id, const char *name)
{
	const struct btf_type *type = type_id ? btf__type_by_id(btf, type_id) : NULL;

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;

		if (member->name_off ? same_text(btf__name_by_offset(btf, member->name_off), name)
				     : has_member(btf, member->type, name))
			return true;
	}
	return false;
}

bool btf_index_has(struct btf_index *index, const char *name)
{
	const char *dot = strchr(name, '.');
	struct text512 type;

	if (!dot)
		return btf_index_find(index, name, BTF_KIND_FUNC);
	type = format_text("%.*s", (int)(dot - name), name);
	return has_member(index->btf, btf_index_find(index, type.text, BTF_KIND_STRUCT), dot + 1);
}
