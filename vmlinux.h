/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel types that the BPF programs read, and only the fields they read. CO-RE finds the
 * real offsets at load time. A name with three underscores is a flavour: the same type as
 * some kernels lay it out.
 */
#ifndef __VMLINUX_H__
#define __VMLINUX_H__

#include <linux/types.h>
#include <stdbool.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct timezone {
	int tz_minuteswest;
};

/* Processes */

struct pt_regs {
	unsigned long ax, bx, cx, dx, si, di, bp, r8, r9, r10, r11, r12, r13, r14, r15;
	unsigned long orig_ax, ip, cs, sp, ss;
};

struct thread_info {
	unsigned long syscall_work;
	__u32 status;
};

struct vdso_image {
	void *data;
	unsigned long size;
	long sym___kernel_vsyscall;
	long sym_int80_landing_pad;
};

typedef struct {
	void *vdso;
	const struct vdso_image *vdso_image;
} mm_context_t;

struct maple_tree {
	void *ma_root;
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
};

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
};

struct mm_struct {
	struct maple_tree mm_mt;
	int map_count;
	unsigned long exec_vm;
	unsigned long start_stack;
	struct file *exe_file;
	mm_context_t context;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct hlist_head tasks[4];
	struct upid numbers[1];
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_root *root;
	struct kernfs_node *kn;
	int level;
	struct cgroup *ancestors[0];
};

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
};

struct css_set {
	struct list_head cgrp_links;
	struct cgroup *dfl_cgrp;
};

struct nsproxy {
	struct net *net_ns;
	struct time_namespace *time_ns;
	struct time_namespace *time_ns_for_children;
};

typedef struct {
	int counter;
} atomic_t;

struct kernel_siginfo {
	int si_code;
};

struct sigaction {
	void *sa_handler;
	unsigned long sa_flags;
};

struct k_sigaction {
	struct sigaction sa;
};

struct sighand_struct {
	struct k_sigaction action[64];
};

struct sock_fprog_kern {
	__u16 len;
	void *filter;
};

struct bpf_prog {
	struct sock_fprog_kern *orig_prog;
};

struct action_cache {
	unsigned long allow_native[1], allow_compat[1];
};

struct seccomp_filter {
	struct action_cache cache;
	struct seccomp_filter *prev;
	struct bpf_prog *prog;
};

struct seccomp {
	int mode;
	struct seccomp_filter *filter;
};

struct sched_entity {
	__u64 sum_exec_runtime;
};

struct posix_cputimers {
	unsigned int timers_active;
};

/* posix_timers is a list_head before 6.12; its first word is the first timer either way. */
struct signal_struct {
	atomic_t live;
	int nr_threads;
	struct posix_cputimers posix_cputimers;
	struct list_head thread_head;
	struct hlist_head posix_timers;
	__u64 sum_sched_runtime; /* of the threads that are gone */
};

typedef struct {
	__u32 val;
} kuid_t;

typedef struct {
	__u64 val;
} kernel_cap_t;

struct user_namespace {
	int level;
};

struct cred {
	kuid_t uid;
	kernel_cap_t cap_permitted;
	struct user_namespace *user_ns;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	unsigned int ptrace;
	unsigned long ptrace_message;
	struct list_head ptraced;
	int exit_code;
	struct sched_entity se;
	void *stack;
	struct mm_struct *mm;
	struct mm_struct *active_mm;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct hlist_node pid_links[4];
	struct list_head thread_node;
	__u64 start_boottime;
	struct list_head tasks;
	const struct cred *real_cred;
	char comm[16];
	struct fs_struct *fs;
	struct files_struct *files;
	struct nsproxy *nsproxy;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	struct seccomp seccomp;
	__u64 self_exec_id;
	struct css_set *cgroups;
};

/* Files */

struct qstr {
	__u32 len;
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
};

struct dentry___alias_in_union {
	union {
		struct hlist_node d_alias;
	} d_u;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct fs_struct {
	struct path root;
};

struct file_system_type {
	int fs_flags;
};

struct super_block {
	struct list_head s_list;
	__u32 s_dev;
	struct file_system_type *s_type;
	unsigned long s_magic;
	struct dentry *s_root;
	__u32 s_time_gran;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	unsigned int i_flags;
	struct super_block *i_sb;
	__s64 i_size;
	__u32 i_generation;
	struct hlist_head i_dentry;
};

/* The ctime was renamed in 6.6 and the mtime in 6.7, and both were split in 6.11. */
struct inode___timespec {
	struct timespec64 i_mtime, i_ctime;
};

struct inode___private {
	struct timespec64 __i_mtime, __i_ctime;
};

struct inode___split {
	__s64 i_mtime_sec, i_ctime_sec;
	__u32 i_mtime_nsec, i_ctime_nsec;
};

/* Kernels with multigrain timestamps have this tracepoint. */
struct trace_event_raw_fill_mg_cmtime {
	char unused;
};

struct proc_inode {
	struct pid *pid;
	struct ctl_table *sysctl_entry;
	struct inode vfs_inode;
};

struct file {
	unsigned int f_mode;
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
	struct hlist_head *f_ep;
};

struct kiocb {
	struct file *ki_filp;
};

struct backing_file {
	struct path user_path;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct ctl_table {
	void *data;
};

/* Time */

struct hrtimer {
	__s64 _softexpires;
	int (*function)(struct hrtimer *timer);
	bool is_queued;
};

struct hrtimer___state {
	__u8 state;
};

enum vdso_clock_mode {
	VDSO_CLOCKMODE_NONE
};

struct clocksource {
	const char *name;
	enum vdso_clock_mode vdso_clock_mode;
};

struct timekeeper {
	__s64 offs_real;
	__s64 offs_boot;
	__s64 offs_tai;
};

struct timens_offsets {
	struct timespec64 monotonic;
	struct timespec64 boottime;
};

struct time_namespace {
	struct ns_common ns;
	struct timens_offsets offsets;
};

struct proc_timens_offset {
	int clockid;
	struct timespec64 val;
};

struct timerfd_ctx {
	int clockid;
};

struct k_itimer {
	struct hlist_node list;
	int it_clock;
	int it_id;
};

/* Networking */

struct net {
	struct list_head list;
	struct ns_common ns;
	struct list_head dev_base_head;
	struct net_device *loopback_dev;
};

typedef struct {
	struct net *net;
} possible_net_t;

struct netdev_rx_queue {
	struct napi_struct *napi;
};

struct net_device {
	char name[16];
	int ifindex;
	struct list_head dev_list;
	struct list_head napi_list;
	struct netdev_rx_queue *_rx;
	unsigned int real_num_rx_queues;
	possible_net_t nd_net;
	/* Per device until 6.13; since then only the default for new instances. */
	unsigned long gro_flush_timeout;
	__u32 napi_defer_hard_irqs;
};

struct napi_struct {
	unsigned long state;
	struct net_device *dev;
	struct hrtimer timer;
	struct task_struct *thread;
	unsigned long gro_flush_timeout;
	unsigned long irq_suspend_timeout;
	__u32 defer_hard_irqs;
	__u32 napi_id;
	struct list_head dev_list;
	int irq;
};

struct sock {
	unsigned int sk_napi_id;
};

struct socket {
	struct sock *sk;
};

struct eventpoll {
	unsigned int napi_id;
	__u32 busy_poll_usecs;
	__u16 busy_poll_budget;
	bool prefer_busy_poll;
};

struct epitem {
	struct eventpoll *ep;
	struct hlist_node fllink;
};

/* Iterators */

struct seq_file;

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct bpf_iter__task_vma {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	struct vm_area_struct *vma;
};

struct bpf_iter__task_file {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	__u32 fd;
	struct file *file;
};

#pragma clang attribute pop

#endif
