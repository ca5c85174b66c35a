/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for every BPF program; common.bpf.c defines most of what is declared here. */
#ifndef BPF_COMMON_BPF_H
#define BPF_COMMON_BPF_H

#include "vmlinux.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "common.h"

/*
 * Everything is compiled twice. With the kernel's own BTF, the verifier knows the types of a
 * hook's arguments and fields are plain loads. Without it (--btf) only raw tracepoints attach,
 * and each field costs a helper call. READ() is for pointers that come from a hook; those that
 * come from a cast always need BPF_CORE_READ().
 */
#ifdef WITHOUT_KERNEL_BTF
#define TRACEPOINT(name) SEC("raw_tp/" name)
#define READ(pointer, field) BPF_CORE_READ(pointer, field)
#define current_task() ((struct task_struct *)bpf_get_current_task())
#else
#define TRACEPOINT(name) SEC("tp_btf/" name)
#define READ(pointer, field) ((pointer)->field)
#define current_task() bpf_get_current_task_btf()
#endif

#define NSEC_PER_SEC 1000000000LL
#define MAX_ANCESTORS 4096
#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000

/* NOLINTBEGIN(bugprone-macro-parentheses): member is a field's name */
#define TIMESPEC_NS(pointer, member)                            \
	(BPF_CORE_READ(pointer, member.tv_sec) * NSEC_PER_SEC + \
	 BPF_CORE_READ(pointer, member.tv_nsec))
#define READ_TIMESPEC_NS(pointer, member) \
	(READ(pointer, member.tv_sec) * NSEC_PER_SEC + READ(pointer, member.tv_nsec))
/* NOLINTEND(bugprone-macro-parentheses) */

/* container_of() with the running kernel's offset. The result needs BPF_CORE_READ(). */
#define CONTAINER(pointer, type, member) \
	((type *)((char *)(pointer) - bpf_core_field_offset(type, member)))

/*
 * Entries are allocated as needed: a full table would take tens of megabytes. With interrupts off
 * the kernel may have only one to give, so a program that can run there adds no more than that.
 */
#define SPARSE_HASH(key_type, value_type, entries)    \
	struct {                                      \
		__uint(type, BPF_MAP_TYPE_HASH);      \
		__uint(map_flags, BPF_F_NO_PREALLOC); \
		__uint(max_entries, entries);         \
		__type(key, key_type);                \
		__type(value, value_type);            \
	}

/* What a thread noted on entering the kernel, for use on its way out. */
#define PER_THREAD(value_type) SPARSE_HASH(__u32, value_type, 4096)

/* Shared maps are weak, as bpftool 7.1 links extern ones to the wrong offset. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} events __weak SEC(".maps");

extern const volatile struct config config;
extern volatile struct shared shared;

/*
 * These are global functions, which the verifier checks once per program. Such a function
 * cannot take a kernel pointer, so tasks go by address.
 *
 * Before Linux 6.8 it is checked even if only dead code calls it. So one that uses a probe's maps,
 * and that another probe's program calls, is __hidden: the verifier then treats it as static.
 */
extern int visible_pid(__u64 task_address);
extern int describe_task(__u64 task_address, struct actor *actor);
extern int task_in_scope(__u64 task_address);
extern int task_in_family(__u64 task_address);
extern int cgroup_in_scope(__u64 cgroup_address);
extern __u64 remember_cgroup(__u64 cgroup_address); /* returns the id that it is known by */
extern __u64 file_of_current(int fd);
extern __u64 file_of_current_on(int fd, unsigned long magic);

/* A search among a task's ancestors. */
struct ancestor_search {
	void *at;
	__u64 matched;
};

static __always_inline __u32 current_tid(void)
{
	return (__u32)bpf_get_current_pid_tgid();
}

static __always_inline struct upid *pid_number(struct pid *pid, unsigned int level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

/* All of an actor but its cgroup. */
static __always_inline void identify_task(struct task_struct *task, struct actor *actor)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	struct pid *pid = BPF_CORE_READ(leader, thread_pid);
	struct upid *innermost = pid_number(pid, BPF_CORE_READ(pid, level));

	actor->pid = BPF_CORE_READ(task, tgid);
	actor->ns_pid = BPF_CORE_READ(innermost, nr);
	actor->parent_pid = BPF_CORE_READ(leader, real_parent, tgid);
	actor->started_ns = BPF_CORE_READ(leader, start_boottime);
	BPF_CORE_READ_STR_INTO(&actor->comm, leader, comm);
}

/* A typed pointer as a plain number. */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), (const void *)&pointer);
	return address;
}

static __always_inline void describe_current(struct actor *actor)
{
	describe_task(bpf_get_current_task(), actor);
}

static __always_inline void stamp_header(struct event_header *header, const char probe[8],
					 __u32 kind)
{
	__builtin_memcpy(header->probe, probe, sizeof(header->probe));
	header->kind = kind;
	header->boot_ns = bpf_ktime_get_boot_ns();
	if (!header->tai_ns)
		header->tai_ns = bpf_ktime_get_tai_ns();
}

/* The event must start zeroed, with a struct event_header. */
static __always_inline void send_event(struct losses *losses, const char probe[8], __u32 kind,
				       void *event, __u64 size)
{
	stamp_header(event, probe, kind);
	if (bpf_ringbuf_output(&events, event, size, 0))
		__sync_fetch_and_add(&losses->ring_full, 1);
}

/* A zeroed event with its header, for bpf_ringbuf_submit(); or NULL, which counts as a loss. */
#define RESERVE_EVENT(type, losses, probe, kind)                                          \
	({                                                                                \
		__typeof__(type) *event_ = bpf_ringbuf_reserve(&events, sizeof(type), 0); \
		if (event_) {                                                             \
			__builtin_memset(event_, 0, sizeof(type));                        \
			stamp_header(&event_->header, probe, kind);                       \
		} else {                                                                  \
			__sync_fetch_and_add(&(losses)->ring_full, 1);                    \
		}                                                                         \
		event_;                                                                   \
	})

/* Whether a kernel string is this literal, of at most 23 characters. */
#define KERNEL_STRING_IS(string, literal)                                                        \
	({                                                                                       \
		char copy_[24] = {};                                                             \
		bool same_ = bpf_probe_read_kernel_str(copy_, sizeof(copy_), string) ==          \
			     sizeof(literal);                                                    \
		_Pragma("unroll") for (unsigned int i_ = 0; i_ < sizeof(literal); i_++) same_ &= \
			copy_[i_] == (literal)[i_];                                              \
		same_;                                                                           \
	})

static __always_inline const void *file_name(struct file *file)
{
	return BPF_CORE_READ(file, f_path.dentry, d_name.name);
}

static __always_inline unsigned long file_system_magic(struct file *file)
{
	return BPF_CORE_READ(file, f_inode, i_sb, s_magic);
}

#endif
