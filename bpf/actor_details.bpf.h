/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fills struct actor_details. It uses no map or global, so any BPF object can include it, and it
 * takes no lock, so it can run under the timekeeper's. bpf_d_path() is refused to most hooks.
 */
#ifndef BPF_ACTOR_DETAILS_BPF_H
#define BPF_ACTOR_DETAILS_BPF_H

#include "vmlinux.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "actor_details.h"

struct exe_walk {
	struct actor_details *details;
	struct dentry *dentry;
	struct mount *mount;
	const unsigned char *name; /* the one being copied */
};

/* For one copy of a variable length at a variable place, the verifier wants twice the room. */
static long copy_exe_byte(__u32 index, struct exe_walk *walk)
{
	char *to = &walk->details->exe[(walk->details->exe_start + 1 + index) % ACTOR_EXE_SIZE];

	bpf_probe_read_kernel(to, 1, walk->name + index);
	if (*to)
		return 0;
	walk->name = NULL;
	return 1;
}

/* Fails if there is no room, or if a rename left the name and its length at odds. */
static __always_inline bool prepend_exe_name(struct exe_walk *walk, struct dentry *dentry)
{
	struct actor_details *details = walk->details;
	__u32 length = BPF_CORE_READ(dentry, d_name.len);
	char end = 1;

	if (!length || length >= details->exe_start)
		return false;
	details->exe_start -= length + 1;
	details->exe[details->exe_start % ACTOR_EXE_SIZE] = '/';
	walk->name = BPF_CORE_READ(dentry, d_name.name);
	bpf_probe_read_kernel(&end, 1, walk->name + length);
	bpf_loop(length, copy_exe_byte, walk, 0);
	return walk->name && !end;
}

/* The walk goes past a chroot to the top of the mount namespace, as a daemon may jail itself. */
static long climb_from_exe(__u32 step, struct exe_walk *walk)
{
	struct dentry *dentry = walk->dentry;
	struct mount *mount = walk->mount;

	if (dentry != BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->dentry = BPF_CORE_READ(dentry, d_parent);
		/* A memfd has a name but no directory. */
		return walk->dentry == dentry || !prepend_exe_name(walk, dentry);
	}
	walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
	walk->mount = BPF_CORE_READ(mount, mnt_parent);
	if (walk->mount != mount)
		return 0;
	/* A mount that was detached is its own parent too, but is in no namespace. */
	walk->details->exe_whole = !!BPF_CORE_READ(mount, mnt_ns);
	return 1;
}

/* details takes over half of a program's stack, so it is best in a reserved event. */
static __always_inline void describe_details(struct task_struct *task,
					     struct actor_details *details)
{
	struct file *exe = BPF_CORE_READ(task, mm, exe_file);
	struct exe_walk walk = {
		.details = details,
		.dentry = BPF_CORE_READ(exe, f_path.dentry),
		.mount = (void *)BPF_CORE_READ(exe, f_path.mnt) -
			 bpf_core_field_offset(struct mount, mnt),
	};

	details->uid = BPF_CORE_READ(task, real_cred, uid.val);
	BPF_CORE_READ_STR_INTO(&details->parent_comm, task, group_leader, real_parent, group_leader,
			       comm);
	details->exe_start = ACTOR_EXE_SIZE - 1;
	details->exe_whole = false;
	details->exe[ACTOR_EXE_SIZE - 1] = '\0';
	if (exe)
		bpf_loop(ACTOR_EXE_SIZE, climb_from_exe, &walk, 0);
}

static __always_inline void describe_current_details(struct actor_details *details)
{
	describe_details((void *)bpf_get_current_task(), details);
}

#endif
