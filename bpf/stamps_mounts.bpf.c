// SPDX-License-Identifier: GPL-2.0-only
/* How each filesystem stamps its files. */
#include "stamps.bpf.h"

#define MAX_SUPERBLOCKS 65536

SPARSE_HASH(__u32, struct superblock, MAX_SUPERBLOCKS) stamps_superblocks SEC(".maps");

struct ring {
	void *first, *at;
};

static long note_superblock(__u32 index, struct ring *ring)
{
	struct list_head *node = ring->at;
	struct super_block *sb = CONTAINER(node, struct super_block, s_list);
	struct superblock found = describe_superblock(sb);

	/* One node of the ring is its head, which lies in no superblock. */
	if (BPF_CORE_READ(sb, s_root, d_sb) == sb)
		store(&stamps_superblocks, &found.device, &found);
	ring->at = BPF_CORE_READ(node, next);
	if (ring->at == ring->first)
		return 1;
	return ring->at ? 0 : 1;
}

/* Run by the loader. */
SEC("raw_tp")
int stamps_scan(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	void *start = (void *)BPF_CORE_READ(task, fs, root.dentry, d_sb) +
		      bpf_core_field_offset(struct super_block, s_list);

	bpf_loop(MAX_SUPERBLOCKS, note_superblock, &(struct ring){ start, start }, 0);
	return 0;
}
