/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that are mapped shared and writable. A store to a page that is already dirty changes no
 * timestamp and reaches no hook, so all that can be seen is a query of such a file.
 */
#ifndef BPF_STAMPS_MAPPINGS_BPF_H
#define BPF_STAMPS_MAPPINGS_BPF_H

#include "stamps.bpf.h"

#define VM_WRITE 0x2
#define VM_SHARED 0x8
#define S_PRIVATE 0x200

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct address_space___stamps {
	struct {
		int counter;
	} i_mmap_writable;
};

struct inode___stamps {
	struct address_space___stamps *i_mapping;
};

#pragma clang attribute pop

/* Nothing holds the inode, which may be gone. */
struct mapped_file {
	__u64 inode_address, reported_ns;
	struct actor mapper;
};

/* By device and inode, and by inode alone, like the queries. */
SPARSE_HASH(struct file_id, struct mapped_file, MAX_COUNT_KEYS) stamps_mapped SEC(".maps");

static __always_inline bool is_still_mapped(const struct mapped_file *mapped, __u64 number)
{
	struct inode___stamps *flavour = (void *)mapped->inode_address;
	struct inode *inode = (void *)mapped->inode_address;

	return BPF_CORE_READ(inode, i_ino) == number &&
	       BPF_CORE_READ(flavour, i_mapping, i_mmap_writable.counter) > 0;
}

static long forget_if_unmapped(void *map, const struct file_id *id,
			       const struct mapped_file *mapped, void *unused)
{
	if (!is_still_mapped(mapped, id->inode))
		bpf_map_delete_elem(map, id);
	return 0;
}

/* Run by the loader. */
SEC("raw_tp")
int stamps_forget_unmapped(void *ctx)
{
	bpf_for_each_map_elem(&stamps_mapped, forget_if_unmapped, NULL, 0);
	return 0;
}

/* The path is the reader's. */
static __always_inline void note_if_mapped(struct file_id id, struct stamp_query *query, __u64 path)
{
	struct mapped_file *mapped = bpf_map_lookup_elem(&stamps_mapped, &id);
	struct stamp_event *event;

	id.device = 0;
	mapped = mapped ?: bpf_map_lookup_elem(&stamps_mapped, &id);
	if (!mapped || query->boot_ns - mapped->reported_ns < NSEC_PER_SEC ||
	    !is_still_mapped(mapped, id.inode) ||
	    stamps_of((void *)mapped->inode_address).ctime_ns != query->seen.ctime_ns)
		return;
	mapped->reported_ns = query->boot_ns;
	event = begin_event(STAMP_MAPPED);
	if (!event)
		return;
	describe_current(&query->reader);
	event->writer = mapped->mapper;
	event->query = *query;
	event->names = bpf_probe_read_user_str(event->path, STAMP_PATH_SIZE, (void *)path) > 0;
	bpf_ringbuf_submit(event, 0);
}

static __always_inline int note_mapping(struct task_struct *task, struct vm_area_struct *vma)
{
	struct mapped_file *known, mapped = {};
	struct inode *inode;
	struct file_id id;

	if (~BPF_CORE_READ(vma, vm_flags) & (VM_WRITE | VM_SHARED))
		return 0;
	inode = BPF_CORE_READ(vma, vm_file, f_inode);
	/* Shared anonymous memory is a file too, but no path leads to it. */
	if ((BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFREG ||
	    BPF_CORE_READ(inode, i_flags) & S_PRIVATE)
		return 0;
	id = id_of(inode);
	mapped.inode_address = (__u64)inode;
	known = bpf_map_lookup_elem(&stamps_mapped, &id);
	if ((known && known->inode_address == mapped.inode_address &&
	     known->mapper.pid == (__u32)BPF_CORE_READ(task, tgid)) ||
	    !task_in_scope((__u64)task))
		return 0;
	describe_task((__u64)task, &mapped.mapper);
	store(&stamps_mapped, &id, &mapped);
	id.device = 0;
	store(&stamps_mapped, &id, &mapped);
	return 0;
}

/* Both mmap() and mprotect() end by telling perf of the mapping, whether or not perf listens. */
SEC("fentry/perf_event_mmap")
int BPF_PROG(stamps_map, struct vm_area_struct *vma)
{
	return note_mapping((void *)bpf_get_current_task(), (void *)address_of(vma));
}

/* The mappings that are older than the run. */
SEC("iter/task_vma")
int stamps_list_mappings(struct bpf_iter__task_vma *ctx)
{
	struct vm_area_struct *vma = ctx->vma;
	struct task_struct *task = ctx->task;

	return task && vma ? note_mapping((void *)address_of(task), (void *)address_of(vma)) : 0;
}

#endif
