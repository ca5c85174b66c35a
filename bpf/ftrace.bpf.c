// SPDX-License-Identifier: GPL-2.0-only
/* Notice the sysctl that silences every fentry program, however briefly it is set. */
#include "common.bpf.h"

/*
 * The write that stops ftrace entered this function before it did, so it still leaves through the
 * program. By then a kernel that refuses the write has put the old value back.
 */
SEC("fexit/proc_sys_write")
int BPF_PROG(ftrace_sysctl, struct kiocb *request)
{
	struct file *file = BPF_CORE_READ(request, ki_filp);
	struct proc_inode *inode;
	int enabled;

	if (!KERNEL_STRING_IS(file_name(file), "ftrace_enabled"))
		return 0;
	inode = CONTAINER(BPF_CORE_READ(file, f_inode), struct proc_inode, vfs_inode);
	bpf_probe_read_kernel(&enabled, sizeof(enabled), BPF_CORE_READ(inode, sysctl_entry, data));
	if (!enabled)
		shared.ftrace_stopped = true;
	return 0;
}
