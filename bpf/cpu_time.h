/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU time of processes that make clock system calls, which bounds what those can cost. */
#ifndef BPF_CPU_TIME_H
#define BPF_CPU_TIME_H

#include "common.h"

/* From a process's first call in an interval. Its key is a struct count_key with no exec_id. */
struct cpu_span {
	__u64 process; /* the address of its signal_struct; 0 once the span is closed */
	__u64 from_ns, to_ns;
	__u64 threads; /* the most that a read of its CPU clock added up, at either end */
};

#endif
