/* SPDX-License-Identifier: GPL-2.0-only */
/* The sysctl that silences every fentry and LSM program. */
#ifndef BPF_FTRACE_BPF_H
#define BPF_FTRACE_BPF_H

#include "common.bpf.h"

/*
 * For the return from proc_sys_write(). The write that stops ftrace entered that function before it
 * did, so it still leaves through the program. By then a kernel that refuses the write has put the
 * old value back.
 */
static __always_inline bool write_stopped_ftrace(struct kiocb *request)
{
	struct file *file = BPF_CORE_READ(request, ki_filp);
	struct proc_inode *inode;
	int enabled;

	if (!KERNEL_STRING_IS(file_name(file), "ftrace_enabled"))
		return false;
	inode = CONTAINER(BPF_CORE_READ(file, f_inode), struct proc_inode, vfs_inode);
	bpf_probe_read_kernel(&enabled, sizeof(enabled), BPF_CORE_READ(inode, sysctl_entry, data));
	return !enabled;
}

#endif
