/* SPDX-License-Identifier: GPL-2.0-only */
/* What the stamps probe's programs share: reading an inode, and reporting on a file. */
#ifndef BPF_STAMPS_BPF_H
#define BPF_STAMPS_BPF_H

#include "stamps.h"
#include "stamps_arch.bpf.h"

#include <linux/magic.h>

#define S_IFMT 0170000
#define S_IFREG 0100000
#define FS_MGTIME 64
#define MAX_PATH_NAMES 24

extern struct losses stamps_losses;

static __always_inline void store(void *map, const void *key, const void *value)
{
	if (bpf_map_update_elem(map, key, value, BPF_ANY))
		__sync_fetch_and_add(&stamps_losses.map_full, 1);
}

/* Inodes and superblocks */

#define SPLIT_NS(inode, field)                              \
	(BPF_CORE_READ(inode, field##_sec) * NSEC_PER_SEC + \
	 (BPF_CORE_READ(inode, field##_nsec) & 0x7fffffff))

/* Bit 31 of the nanoseconds is the multigrain "queried" flag. */
static __always_inline struct stamps stamps_of(struct inode *inode)
{
	struct inode___private *private = (void *)inode;
	struct inode___timespec *plain = (void *)inode;
	struct inode___split *split = (void *)inode;

	if (bpf_core_field_exists(split->i_ctime_sec))
		return (struct stamps){ SPLIT_NS(split, i_mtime), SPLIT_NS(split, i_ctime) };
	return (struct stamps){
		bpf_core_field_exists(plain->i_mtime) ? TIMESPEC_NS(plain, i_mtime)
						      : TIMESPEC_NS(private, __i_mtime),
		bpf_core_field_exists(plain->i_ctime) ? TIMESPEC_NS(plain, i_ctime)
						      : TIMESPEC_NS(private, __i_ctime),
	};
}

/* A file that is being changed. Under overlayfs the inode need not be the name's own. */
struct stamp_target {
	struct dentry *dentry;
	struct inode *inode;
};

static __always_inline struct stamp_target target_of(struct file *file)
{
	return (struct stamp_target){ BPF_CORE_READ(file, f_path.dentry),
				      BPF_CORE_READ(file, f_inode) };
}

static __always_inline struct file_id id_of(struct inode *inode)
{
	unsigned long magic = BPF_CORE_READ(inode, i_sb, s_magic);
	struct file_id id = { BPF_CORE_READ(inode, i_ino) };

	if (magic != BTRFS_SUPER_MAGIC && magic != OVERLAYFS_SUPER_MAGIC)
		id.device = BPF_CORE_READ(inode, i_sb, s_dev);
	return id;
}

static __always_inline struct superblock describe_superblock(struct super_block *sb)
{
	bool has_multigrain = bpf_core_type_exists(struct trace_event_raw_fill_mg_cmtime);

	return (struct superblock){
		.device = BPF_CORE_READ(sb, s_dev),
		.granularity_ns = BPF_CORE_READ(sb, s_time_gran),
		.multigrain = has_multigrain && BPF_CORE_READ(sb, s_type, fs_flags) & FS_MGTIME,
	};
}

/* Events */

static __always_inline struct stamp_event *begin_event(enum stamp_event_kind kind)
{
	struct stamp_event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);

	if (!event) {
		__sync_fetch_and_add(&stamps_losses.ring_full, 1);
		return NULL;
	}
	__builtin_memset(event, 0, __builtin_offsetof(struct stamp_event, path));
	stamp_header(&event->header, "stamps\0", kind);
	return event;
}

static __always_inline void name_file(struct stamp_event *event, struct stamp_target file)
{
	struct dentry *dentry = file.dentry;
	struct inode *inode = file.inode;
	__u64 used = 0;

	event->inode = BPF_CORE_READ(inode, i_ino);
	event->superblock = describe_superblock(BPF_CORE_READ(inode, i_sb));
	for (int i = 0; i < MAX_PATH_NAMES; i++) {
		struct dentry *parent = BPF_CORE_READ(dentry, d_parent);

		event->reaches_root = parent == dentry;
		if (parent == dentry || used >= STAMP_PATH_SIZE)
			return;
		barrier_var(used);
		used += bpf_probe_read_kernel_str(event->path + (used & (STAMP_PATH_SIZE - 1)),
						  NAME_SIZE, BPF_CORE_READ(dentry, d_name.name));
		event->names++;
		dentry = parent;
	}
}

static __always_inline void finish_event(struct stamp_event *event)
{
	struct actor writer = {};

	describe_current(&writer);
	event->writer = writer;
	bpf_ringbuf_submit(event, 0);
}

#endif
