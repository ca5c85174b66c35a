/* SPDX-License-Identifier: GPL-2.0-only */
/* What a rare event says of its process beyond struct actor, which may be gone when it is read. */
#ifndef BPF_ACTOR_DETAILS_H
#define BPF_ACTOR_DETAILS_H

#include "common.h"

#define ACTOR_EXE_SIZE 256

struct actor_details {
	__u32 uid;	 /* the real one, in the initial user namespace */
	__u16 exe_start; /* the path is found from its end, so it ends where exe does */
	__u16 exe_whole; /* otherwise there is no path, or it did not fit */
	char parent_comm[COMM_SIZE];
	char exe[ACTOR_EXE_SIZE];
};

#endif
