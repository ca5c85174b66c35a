// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file that was queried, then changed, and kept its timestamps. Queries are taken from what
 * stat() gave the caller: that is the same on every kernel and filesystem, and looking never
 * marks a multigrain inode as queried.
 */
#include "stamps.h"
#include "stamps_arch.bpf.h"

#include <linux/magic.h>

#define S_IFMT 0170000
#define S_IFREG 0100000
#define O_TRUNC 01000
#define AT_EMPTY_PATH 0x1000
#define PROT_WRITE 0x2
#define MAP_SHARED 0x1
#define MAP_ANONYMOUS 0x20
#define MAX_ERRNO 4095
#define FS_MGTIME 64
#define STATX_MTIME 0x40
#define UTIME_OMIT ((1 << 30) - 2)
#define UTIME_NOW ((1 << 30) - 1)
#define MAX_PATH_NAMES 24
#define MAX_SUPERBLOCKS 65536
/* Covers the difference between TAI and UTC. */
#define RECENT_NS (60 * NSEC_PER_SEC)

/* The modes of fallocate() that punch, collapse, zero or insert a range. */
#define FALLOCATE_CHANGES (0x02 | 0x08 | 0x10 | 0x20)

/* The numbers of io_uring's operations are ABI. */
enum ring_operation {
	RING_WRITEV = 2,
	RING_WRITE_FIXED = 5,
	RING_STATX = 21,
	RING_WRITE = 23,
	RING_SPLICE = 30,
	RING_FTRUNCATE = 55,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct address_space___stamps {
	struct {
		int counter;
	} i_mmap_writable;
};

struct inode___stamps {
	struct address_space___stamps *i_mapping;
};

struct io_kiocb___stamps {
	struct file *file;
	__u8 opcode;
};

/* It overlays the start of the request. */
struct io_statx___stamps {
	void *buffer;
};

#pragma clang attribute pop

/* A file that was mapped shared and writable. Nothing holds the inode, which may be gone. */
struct mapped_file {
	__u64 inode_address, reported_ns;
	struct actor mapper;
};

struct losses stamps_losses SEC(".data.stamps");

/* By device and inode; btrfs and overlayfs give stat() devices of their own, so also by inode. */
SPARSE_HASH(struct file_id, struct stamp_query, MAX_COUNT_KEYS) stamps_queries SEC(".maps");
SPARSE_HASH(__u32, struct superblock, MAX_SUPERBLOCKS) stamps_superblocks SEC(".maps");
SPARSE_HASH(struct file_id, struct mapped_file, MAX_COUNT_KEYS) stamps_mapped SEC(".maps");
/* The query that a thread's change in progress may be hidden from. */
PER_THREAD(struct stamp_query) stamps_changing SEC(".maps");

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

static __always_inline bool keeps_stamps(struct file *file, const struct stamp_query *query)
{
	struct stamps now = stamps_of(BPF_CORE_READ(file, f_inode));

	return now.mtime_ns == query->seen.mtime_ns && now.ctime_ns == query->seen.ctime_ns;
}

static __always_inline struct file_id id_of(struct file *file)
{
	unsigned long magic = file_system_magic(file);
	struct file_id id = { BPF_CORE_READ(file, f_inode, i_ino) };

	if (magic != BTRFS_SUPER_MAGIC && magic != OVERLAYFS_SUPER_MAGIC)
		id.device = BPF_CORE_READ(file, f_inode, i_sb, s_dev);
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
int stamps_census(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	void *start = (void *)BPF_CORE_READ(task, fs, root.dentry, d_sb) +
		      bpf_core_field_offset(struct super_block, s_list);

	bpf_loop(MAX_SUPERBLOCKS, note_superblock, &(struct ring){ start, start }, 0);
	bpf_for_each_map_elem(&stamps_mapped, forget_if_unmapped, NULL, 0);
	return 0;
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

static __always_inline void name_file(struct stamp_event *event, struct file *file)
{
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	__u64 used = 0;

	event->inode = BPF_CORE_READ(file, f_inode, i_ino);
	event->superblock = describe_superblock(BPF_CORE_READ(file, f_inode, i_sb));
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

/* Queries */

/* The start of struct statx. This is ABI. */
struct user_statx {
	__u32 mask, blksize;
	__u64 attributes;
	__u32 nlink, uid, gid;
	__u16 mode, spare;
	__u64 ino, size, blocks, attributes_mask;
	struct {
		__s64 sec;
		__u32 nsec, reserved;
	} atime, btime, ctime, mtime;
	__u32 rdev_major, rdev_minor, dev_major, dev_minor;
};

/* What a caller was told of a file. */
struct answer {
	struct file_id id;
	struct stamps seen;
	__u64 size;
	__u32 mode;
};

/* From the layout of user space's dev_t to the kernel's. */
static __always_inline __u64 kernel_device(__u64 dev)
{
	return (dev & 0xfff00) << 12 | (dev & 0xff) | (dev >> 12 & 0xfff00);
}

#define ANSWER_FROM(stat)                                                      \
	((struct answer){ { (stat).ino, kernel_device((stat).dev) },           \
			  { (stat).mtime * NSEC_PER_SEC + (stat).mtime_nsec,   \
			    (stat).ctime * NSEC_PER_SEC + (stat).ctime_nsec }, \
			  (stat).size,                                         \
			  (stat).mode })

static __always_inline struct answer read_stat(__u64 address, bool compat)
{
	union {
		struct user_stat native;
		struct user_stat64 compat;
	} stat = {};

	if (compat) {
		bpf_probe_read_user(&stat, sizeof(stat.compat), (void *)address);
		return ANSWER_FROM(stat.compat);
	}
	bpf_probe_read_user(&stat, sizeof(stat.native), (void *)address);
	return ANSWER_FROM(stat.native);
}

static __always_inline struct answer read_statx(__u64 address)
{
	struct user_statx stat = {};

	bpf_probe_read_user(&stat, sizeof(stat), (void *)address);
	return (struct answer){ { stat.ino, stat.dev_major << 20 | stat.dev_minor },
				{ stat.mtime.sec * NSEC_PER_SEC + stat.mtime.nsec,
				  stat.ctime.sec * NSEC_PER_SEC + stat.ctime.nsec },
				stat.size,
				stat.mask & STATX_MTIME ? stat.mode : 0 };
}

/* A store to a page that is already dirty changes no timestamp, and reaches no hook. */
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

/* The path is 0 for a descriptor: that is how those who share a mapping learn its size. */
static __always_inline void note_query(struct answer answer, __u64 path)
{
	struct stamp_query query = { .seen = answer.seen, .size = answer.size };
	bool recent = (__s64)bpf_ktime_get_tai_ns() - answer.seen.ctime_ns <= RECENT_NS;

	if ((answer.mode & S_IFMT) != S_IFREG)
		return;
	query.boot_ns = bpf_ktime_get_boot_ns();
	if (path)
		note_if_mapped(answer.id, &query, path);
	if (!recent)
		return;
	describe_current(&query.reader);
	store(&stamps_queries, &answer.id, &query);
	answer.id.device = 0;
	store(&stamps_queries, &answer.id, &query);
}

static __always_inline void note_any_query(const struct call *call)
{
	struct answer answer;
	__u64 path = 0;

	switch (call->number) {
	case SYS64_stat:
	case SYS64_lstat:
	case SYS32_stat64:
	case SYS32_lstat64:
		path = CALL_ARG1(call);
		__attribute__((fallthrough));
	case SYS64_fstat:
	case SYS32_fstat64:
		answer = read_stat(CALL_ARG2(call), call->compat);
		break;
	case SYS64_newfstatat:
	case SYS32_fstatat64:
		path = CALL_ARG4(call) & AT_EMPTY_PATH ? 0 : CALL_ARG2(call);
		answer = read_stat(CALL_ARG3(call), call->compat);
		break;
	case SYS64_statx:
	case SYS32_statx:
		path = CALL_ARG3(call) & AT_EMPTY_PATH ? 0 : CALL_ARG2(call);
		answer = read_statx(CALL_ARG5(call));
		break;
	default:
		return;
	}
	note_query(answer, path);
}

/* Changes. Only a query that ended before the change began counts: one beside it is just a race. */

/* Writing to these is a command to the kernel, and no one compares their timestamps. */
static __always_inline bool is_control_file(struct file *file)
{
	switch (file_system_magic(file)) {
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
static __always_inline struct stamp_query *standing_query(struct file *file)
{
	struct file_id id = id_of(file);
	struct stamp_query *query = bpf_map_lookup_elem(&stamps_queries, &id);

	return query && keeps_stamps(file, query) && !is_control_file(file) &&
			       task_in_scope(bpf_get_current_task())
		       ? query
		       : NULL;
}

static __always_inline int before_change(struct file *file)
{
	struct stamp_query *query = standing_query(file);
	__u32 tid = current_tid();

	if (query)
		store(&stamps_changing, &tid, query);
	else
		bpf_map_delete_elem(&stamps_changing, &tid);
	return 0;
}

/* Once for each query, however many writes follow. */
static __always_inline void report_change(enum stamp_event_kind kind, struct file *file,
					  const struct stamp_query *query)
{
	struct file_id id = id_of(file);
	struct stamp_event *event = begin_event(kind);

	if (!event)
		return;
	event->query = *query;
	name_file(event, file);
	finish_event(event);
	bpf_map_delete_elem(&stamps_queries, &id);
}

static __always_inline int after_change(struct file *file, bool changed)
{
	__u32 tid = current_tid();
	struct stamp_query *query = bpf_map_lookup_elem(&stamps_changing, &tid);

	if (!query)
		return 0;
	if (changed && keeps_stamps(file, query))
		report_change(STAMP_COLLIDED, file, query);
	bpf_map_delete_elem(&stamps_changing, &tid);
	return 0;
}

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
	case SYS64_splice:
	case SYS64_copy_file_range:
	case SYS32_splice:
	case SYS32_copy_file_range:
		return (void *)file_of_current(CALL_ARG3(call));
	default:
		return NULL;
	}
}

/* The times are an array of two, and the second is the mtime. */
static __always_inline void note_setting(const struct call *call)
{
	__u64 path = CALL_ARG2(call);
	struct stamp_event *event;
	__s64 mtime[2] = {};

	if (!CALL_ARG3(call) ||
	    bpf_probe_read_user(mtime, sizeof(mtime), (void *)CALL_ARG3(call) + sizeof(mtime)) ||
	    mtime[1] == UTIME_NOW || mtime[1] == UTIME_OMIT ||
	    !task_in_scope(bpf_get_current_task()))
		return;
	event = begin_event(STAMP_SET);
	if (!event)
		return;
	event->query.seen.mtime_ns = mtime[0] * NSEC_PER_SEC + mtime[1];
	if (path)
		event->names =
			bpf_probe_read_user_str(event->path, STAMP_PATH_SIZE, (void *)path) > 0;
	else
		name_file(event, (void *)file_of_current(CALL_ARG1(call)));
	finish_event(event);
}

/* A query that saw contents came before the truncation. */
static __always_inline void note_opening(int fd, __u64 flags)
{
	struct file *file = flags & O_TRUNC ? (void *)file_of_current(fd) : NULL;
	struct stamp_query *query = file ? standing_query(file) : NULL;

	if (query && query->size && !BPF_CORE_READ(file, f_inode, i_size))
		report_change(STAMP_COLLIDED, file, query);
}

static __always_inline void note_mapping(struct file *file)
{
	struct mapped_file *known, mapped = { (__u64)BPF_CORE_READ(file, f_inode) };
	struct file_id id = id_of(file);

	known = bpf_map_lookup_elem(&stamps_mapped, &id);
	if ((known && known->inode_address == mapped.inode_address &&
	     known->mapper.pid == bpf_get_current_pid_tgid() >> 32) ||
	    (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFREG ||
	    !task_in_scope(bpf_get_current_task()))
		return;
	describe_current(&mapped.mapper);
	store(&stamps_mapped, &id, &mapped);
	id.device = 0;
	store(&stamps_mapped, &id, &mapped);
}

static __always_inline bool maps_file_for_writing(const struct call *call)
{
	return (call->number == SYS64_mmap || call->number == SYS32_mmap2) &&
	       CALL_ARG3(call) & PROT_WRITE &&
	       (CALL_ARG4(call) & (MAP_SHARED | MAP_ANONYMOUS)) == MAP_SHARED;
}

/* Not through the dispatchers, whose handlers for write() other probes need. */
TRACEPOINT("sys_enter")
int BPF_PROG(stamps_enter, struct pt_regs *regs)
{
	struct call call = call_from(regs);
	struct file *file = changed_file(&call);

	return file ? before_change(file) : 0;
}

TRACEPOINT("sys_exit")
int BPF_PROG(stamps_exit, struct pt_regs *regs, long result)
{
	struct call call = call_from(regs);
	struct file *file = changed_file(&call);
	long number = call.number;

	if (result < 0 && result >= -MAX_ERRNO)
		return file ? after_change(file, false) : 0;
	if (file)
		return after_change(
			file, result || number == SYS64_ftruncate || number == SYS32_ftruncate ||
				      number == SYS32_ftruncate64 || number == SYS64_fallocate ||
				      number == SYS32_fallocate);
	if (number == SYS64_open || number == SYS32_open || number == SYS64_openat ||
	    number == SYS32_openat)
		note_opening(result, number == SYS64_open || number == SYS32_open
					     ? CALL_ARG2(&call)
					     : CALL_ARG3(&call));
	else if (maps_file_for_writing(&call))
		note_mapping((void *)file_of_current(CALL_ARG5(&call)));
	else if (number == SYS64_utimensat)
		note_setting(&call);
	else
		note_any_query(&call);
	return 0;
}

/*
 * Only the end of a request is seen, so a query may have come while it ran. The arguments after
 * the request differ between kernels.
 */
TRACEPOINT("io_uring_complete")
int BPF_PROG(stamps_ring_complete, void *ring, void *address)
{
	struct io_kiocb___stamps *request = (void *)address_of(address);
	struct io_statx___stamps *statx = (void *)request;
	struct file *file = BPF_CORE_READ(request, file);
	struct stamp_query *query;

	switch (BPF_CORE_READ(request, opcode)) {
	case RING_STATX:
		note_query(read_statx((__u64)BPF_CORE_READ(statx, buffer)), 0);
		break;
	case RING_WRITEV:
	case RING_WRITE_FIXED:
	case RING_WRITE:
	case RING_SPLICE:
	case RING_FTRUNCATE:
		query = standing_query(file);
		if (query)
			report_change(STAMP_RING_WRITE, file, query);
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
	if (!in_page_fault())
		return 0;
	/* The mapping may be older than the run, or made through overlayfs. */
	note_mapping((void *)address_of(file));
	return before_change((void *)address_of(file));
}

SEC("fexit/file_update_time")
int BPF_PROG(stamps_fault_return, struct file *file)
{
	return in_page_fault() ? after_change((void *)address_of(file), true) : 0;
}
