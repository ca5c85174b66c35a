// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file that was queried, then changed, and kept its timestamps. Only a query that ended before
 * the change began counts: one beside it is just a race.
 */
#include "stamps_queries.bpf.h"

#include <linux/aio_abi.h>
#include <linux/fs.h>

#define O_TRUNC 01000
#define ATTR_SIZE 0x8
#define UTIME_OMIT ((1 << 30) - 2)
#define UTIME_NOW ((1 << 30) - 1)

/* The modes of fallocate() that punch, collapse, zero or insert a range. */
#define FALLOCATE_CHANGES (0x02 | 0x08 | 0x10 | 0x20)

/* The numbers of io_uring's operations are ABI. */
enum ring_operation {
	RING_WRITEV = 2,
	RING_WRITE_FIXED = 5,
	RING_FALLOCATE = 17,
	RING_STATX = 21,
	RING_WRITE = 23,
	RING_SPLICE = 30,
	RING_FTRUNCATE = 55,
	RING_WRITEV_FIXED = 61,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct io_kiocb___stamps {
	struct file *file;
	__u8 opcode;
};

/* It overlays the start of the request. */
struct io_statx___stamps {
	void *buffer;
};

struct iattr___stamps {
	unsigned int ia_valid;
	__s64 ia_size;
};

#pragma clang attribute pop

/* A change in progress, and the query that it may be hidden from. */
struct stamp_change {
	__u64 inode_address;
	struct stamp_query query;
};

struct losses stamps_losses SEC(".data.stamps");

PER_THREAD(struct stamp_change) stamps_changing SEC(".maps");

static __always_inline bool keeps_stamps(struct inode *inode, const struct stamp_query *query)
{
	struct stamps now = stamps_of(inode);

	return now.mtime_ns == query->seen.mtime_ns && now.ctime_ns == query->seen.ctime_ns;
}

/* Writing to these is a command to the kernel, and no one compares their timestamps. */
static __always_inline bool is_control_file(struct inode *inode)
{
	switch (BPF_CORE_READ(inode, i_sb, s_magic)) {
	case PROC_SUPER_MAGIC:
	case SYSFS_MAGIC:
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case DEBUGFS_MAGIC:
	case TRACEFS_MAGIC:
	case SECURITYFS_MAGIC:
	case SELINUX_MAGIC:
		return true;
	default:
		return false;
	}
}

/* The query whose timestamps the file still has, or NULL. */
static __always_inline struct stamp_query *unchanged_query(struct inode *inode)
{
	struct file_id id = id_of(inode);
	struct stamp_query *query = bpf_map_lookup_elem(&stamps_queries, &id);

	return query && keeps_stamps(inode, query) && !is_control_file(inode) &&
			       task_in_scope(bpf_get_current_task())
		       ? query
		       : NULL;
}

/* A change to a file on overlayfs has within it one to the file underneath. */
static __always_inline struct stamp_change *change_to(struct inode *inode)
{
	struct stamp_change *change =
		bpf_map_lookup_elem(&stamps_changing, &(__u32){ current_tid() });

	return change && change->inode_address == (__u64)inode ? change : NULL;
}

static __always_inline int before_change(struct inode *inode)
{
	struct stamp_query *query = unchanged_query(inode);
	__u32 tid = current_tid();

	if (query)
		store(&stamps_changing, &tid, &(struct stamp_change){ (__u64)inode, *query });
	else if (change_to(inode))
		bpf_map_delete_elem(&stamps_changing, &tid);
	return 0;
}

/* Once for each query, however many writes follow. */
static __always_inline void report_change(enum stamp_event_kind kind, struct stamp_target file,
					  const struct stamp_query *query)
{
	struct file_id id = id_of(file.inode);
	struct stamp_event *event = begin_event(kind);

	if (!event)
		return;
	event->query = *query;
	name_file(event, file);
	finish_event(event);
	bpf_map_delete_elem(&stamps_queries, &id);
}

static __always_inline int after_change(struct stamp_target file, bool changed)
{
	struct stamp_change *change = change_to(file.inode);

	if (!change)
		return 0;
	if (changed && keeps_stamps(file.inode, &change->query))
		report_change(STAMP_COLLIDED, file, &change->query);
	bpf_map_delete_elem(&stamps_changing, &(__u32){ current_tid() });
	return 0;
}

/* Only the end of this change is seen, so the query may have come while it ran. */
static __always_inline void after_unplaced_change(enum stamp_event_kind kind,
						  struct stamp_target file)
{
	struct stamp_query *query = unchanged_query(file.inode);

	if (query)
		report_change(kind, file, query);
}

/* System calls */

/* The file that a system call changes through a descriptor, or NULL. */
static __always_inline struct file *changed_file(const struct call *call)
{
	switch (call->number) {
	case SYS64_write:
	case SYS64_writev:
	case SYS64_pwrite64:
	case SYS64_pwritev:
	case SYS64_pwritev2:
	case SYS64_sendfile:
	case SYS64_ftruncate:
	case SYS32_write:
	case SYS32_writev:
	case SYS32_pwrite64:
	case SYS32_pwritev:
	case SYS32_pwritev2:
	case SYS32_sendfile:
	case SYS32_sendfile64:
	case SYS32_ftruncate:
	case SYS32_ftruncate64:
		return (void *)file_of_current(CALL_ARG1(call));
	case SYS64_fallocate:
	case SYS32_fallocate:
		return CALL_ARG2(call) & FALLOCATE_CHANGES
			       ? (void *)file_of_current(CALL_ARG1(call))
			       : NULL;
	case SYS64_ioctl:
	case SYS32_ioctl:
		return (__u32)CALL_ARG2(call) == FICLONE || (__u32)CALL_ARG2(call) == FICLONERANGE
			       ? (void *)file_of_current(CALL_ARG1(call))
			       : NULL;
	case SYS64_splice:
	case SYS64_copy_file_range:
	case SYS32_splice:
	case SYS32_copy_file_range:
		return (void *)file_of_current(CALL_ARG3(call));
	default:
		return NULL;
	}
}

/* The others return a number of bytes. */
static __always_inline bool succeeds_with_zero(long number)
{
	return number == SYS64_ftruncate || number == SYS32_ftruncate ||
	       number == SYS32_ftruncate64 || number == SYS64_fallocate ||
	       number == SYS32_fallocate || number == SYS64_ioctl || number == SYS32_ioctl;
}

static __noinline int note_result(struct file *file, long number, long result)
{
	return after_change(target_of(file), result > 0 || (!result && succeeds_with_zero(number)));
}

/* The times are an array of two, and the second is the mtime. */
static __noinline int note_setting(const struct call *call)
{
	__u64 path = CALL_ARG2(call);
	struct stamp_event *event;
	__s64 mtime[2] = {};

	if (!CALL_ARG3(call) ||
	    bpf_probe_read_user(mtime, sizeof(mtime), (void *)CALL_ARG3(call) + sizeof(mtime)) ||
	    mtime[1] == UTIME_NOW || mtime[1] == UTIME_OMIT ||
	    !task_in_scope(bpf_get_current_task()))
		return 0;
	event = begin_event(STAMP_SET);
	if (!event)
		return 0;
	event->query.seen.mtime_ns = mtime[0] * NSEC_PER_SEC + mtime[1];
	if (path)
		event->names =
			bpf_probe_read_user_str(event->path, STAMP_PATH_SIZE, (void *)path) > 0;
	else
		name_file(event, target_of((void *)file_of_current(CALL_ARG1(call))));
	finish_event(event);
	return 0;
}

/* A query that saw contents came before the truncation. With fentry it has been reported by now. */
static __noinline int note_opening(int fd, __u64 flags)
{
	struct file *file = flags & O_TRUNC ? (void *)file_of_current(fd) : NULL;
	struct stamp_query *query = file ? unchanged_query(BPF_CORE_READ(file, f_inode)) : NULL;

	if (query && query->size && !BPF_CORE_READ(file, f_inode, i_size))
		report_change(STAMP_COLLIDED, target_of(file), query);
	return 0;
}

/* The array of pointers that io_submit() is given. */
struct submission {
	__u64 requests, compat;
};

static long note_submitted(__u32 index, struct submission *submission)
{
	struct iocb *request = NULL;
	__u16 operation = 0;
	int fd = -1;

	if (submission->compat)
		bpf_probe_read_user((void *)&request, 4, (__u32 *)submission->requests + index);
	else
		bpf_probe_read_user((void *)&request, 8, (__u64 *)submission->requests + index);
	bpf_probe_read_user(&operation, sizeof(operation), &request->aio_lio_opcode);
	bpf_probe_read_user(&fd, sizeof(fd), &request->aio_fildes);
	if (operation == IOCB_CMD_PWRITE || operation == IOCB_CMD_PWRITEV)
		after_unplaced_change(STAMP_AIO_WRITE, target_of((void *)file_of_current(fd)));
	return 0;
}

/* Not through the dispatchers, whose handlers for write() other probes need. */
TRACEPOINT("sys_enter")
int BPF_PROG(stamps_enter, struct pt_regs *regs)
{
	struct call call = call_from(regs);
	struct file *file = changed_file(&call);

	return file ? before_change(BPF_CORE_READ(file, f_inode)) : 0;
}

/* Its branches are functions, since the 512 bytes of stack would not hold all of them at once. */
TRACEPOINT("sys_exit")
int BPF_PROG(stamps_exit, struct pt_regs *regs, long result)
{
	struct call call = call_from(regs);
	struct file *file = changed_file(&call);
	long number = call.number;

	if (file)
		return note_result(file, number, result);
	if (result < 0)
		return 0;
	if (number == SYS64_open || number == SYS32_open)
		note_opening(result, CALL_ARG2(&call));
	else if (number == SYS64_openat || number == SYS32_openat)
		note_opening(result, CALL_ARG3(&call));
	else if (number == SYS64_io_submit || number == SYS32_io_submit)
		bpf_loop(result, note_submitted,
			 &(struct submission){ CALL_ARG3(&call), call.compat }, 0);
	else if (number == SYS64_utimensat)
		note_setting(&call);
	else
		note_any_query(&call);
	return 0;
}

/* Other routes */

/* The arguments after the request differ between kernels. */
TRACEPOINT("io_uring_complete")
int BPF_PROG(stamps_ring_complete, void *ring, void *address)
{
	struct io_kiocb___stamps *request = (void *)address_of(address);
	struct io_statx___stamps *statx = (void *)request;

	switch (BPF_CORE_READ(request, opcode)) {
	case RING_STATX:
		note_query(read_statx((__u64)BPF_CORE_READ(statx, buffer)), 0);
		break;
	case RING_WRITEV:
	case RING_WRITE_FIXED:
	case RING_WRITE:
	case RING_SPLICE:
	case RING_FTRUNCATE:
	case RING_FALLOCATE:
	case RING_WRITEV_FIXED:
		after_unplaced_change(STAMP_RING_WRITE, target_of(BPF_CORE_READ(request, file)));
		break;
	default:
		break;
	}
	return 0;
}

/* A page fault is no system call, and has no number. */
static __always_inline bool in_page_fault(void)
{
	struct pt_regs *regs = current_call().regs;

	return (long)READ(regs, orig_ax) == -1;
}

SEC("fentry/file_update_time")
int BPF_PROG(stamps_fault_entry, struct file *file)
{
	return in_page_fault() ? before_change(target_of((void *)address_of(file)).inode) : 0;
}

SEC("fexit/file_update_time")
int BPF_PROG(stamps_fault_return, struct file *file)
{
	return in_page_fault() ? after_change(target_of((void *)address_of(file)), true) : 0;
}

static __always_inline struct stamp_target target_named(struct dentry *name)
{
	struct dentry *dentry = (void *)address_of(name);

	return (struct stamp_target){ dentry, BPF_CORE_READ(dentry, d_inode) };
}

/* Every truncation passes here, by a path or by any way of opening a file. */
SEC("fentry/notify_change")
int BPF_PROG(stamps_resize_entry, void *idmap, struct dentry *name, void *address)
{
	struct iattr___stamps *wanted = (void *)address_of(address);
	struct inode *inode = target_named(name).inode;

	if (!(BPF_CORE_READ(wanted, ia_valid) & ATTR_SIZE) ||
	    BPF_CORE_READ(wanted, ia_size) == BPF_CORE_READ(inode, i_size))
		return 0;
	return before_change(inode);
}

SEC("fexit/notify_change")
int BPF_PROG(stamps_resize_return, void *idmap, struct dentry *name, void *address)
{
	struct iattr___stamps *wanted = (void *)address_of(address);
	__u64 error = 0;

	/* A write that drops a file's set-user-ID bit passes here too, and has not ended. */
	if (!(BPF_CORE_READ(wanted, ia_valid) & ATTR_SIZE))
		return 0;
	bpf_get_func_ret(ctx, &error);
	return after_change(target_named(name), !(int)error);
}
