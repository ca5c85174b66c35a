/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_SECCOMP_H
#define BPF_SECCOMP_H

#include "common.h"

/* The section ".data.vdso_filters". */
struct filter_data {
	/* When a filter that may answer a clock call without running it was first seen, or 0. */
	__u64 may_refuse_since_ns;
};

#endif
