/* SPDX-License-Identifier: GPL-2.0-only */
/* When to sample a stack; stacks.bpf.c and mappings.bpf.c define what is declared here. */
#ifndef BPF_STACKS_BPF_H
#define BPF_STACKS_BPF_H

#include "common.bpf.h"
#include "stacks.h"

/* Filled by the loader, so that a run without --stacks does not pay for a ring buffer. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, 4096);
		});
} vdso_stack_ring __weak SEC(".maps");

extern volatile struct sampling sampling;

extern int sample_stack(__u64 regs_address, struct vdso_key *key, __u64 ordinal);

/* Where the current process's mapping that holds an address ends, or 0. */
extern __u64 mapping_end(__u64 address);

/* Returns whether all of the current process's executable mappings were sent. */
extern int send_mappings(struct count_key *process);

static __always_inline void *reserve_message(enum stack_message kind, const __u64 size)
{
	void *ring = bpf_map_lookup_elem(&vdso_stack_ring, &(__u32){ 0 });
	enum stack_message *message = ring ? bpf_ringbuf_reserve(ring, size, 0) : NULL;

	if (message)
		*message = kind;
	return message;
}

/*
 * A key's first three calls in an interval are sampled, then ever fewer: about 65 of 10,000 and
 * 250 of 5 million. Multiples of the golden ratio are spread evenly but have no period, so the
 * samples do not fall into step with a loop that calls from several places.
 */
static __always_inline bool sample_is_due(__u64 ordinal)
{
	__u64 stride = (ordinal < 128 ? ordinal / 2 : 64) + ordinal / 32;
	__u32 fraction = ((__u32)ordinal + sampling.salt) * 0x9e3779b9U;

	return !(fraction * stride >> 32);
}

#endif
