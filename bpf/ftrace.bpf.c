// SPDX-License-Identifier: GPL-2.0-only
/* Notice the sysctl that silences every fentry program, however briefly it is set. */
#include "ftrace.bpf.h"

SEC("fexit/proc_sys_write")
int BPF_PROG(ftrace_sysctl, struct kiocb *request)
{
	if (write_stopped_ftrace(request))
		shared.ftrace_stopped = true;
	return 0;
}
