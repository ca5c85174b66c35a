/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_SECCOMP_BPF_H
#define BPF_SECCOMP_BPF_H

#include "arch.bpf.h"

/* A filter keeps a bit for each call that it and the older ones allow whatever the arguments. */
static __always_inline bool always_allows(struct seccomp_filter *filter, __u32 number)
{
	void *bits = (void *)filter + bpf_core_field_offset(filter->cache.allow_native);
	__u8 byte = 0;

	if (!filter)
		return true;
	if (number >= COMPAT_BASE) {
		if (!bpf_core_field_exists(filter->cache.allow_compat))
			return true;
		bits = (void *)filter + bpf_core_field_offset(filter->cache.allow_compat);
	}
	bpf_probe_read_kernel(&byte, 1, bits + number % COMPAT_BASE / 8);
	return byte >> number % 8 & 1;
}

#endif
