/* SPDX-License-Identifier: GPL-2.0-only */
/* Which names, cgroups and time namespaces processes have had. */
#ifndef BPF_NAMES_H
#define BPF_NAMES_H

#include "common.h"
#include "timens.h"

#define MAX_NAMES 16384

struct name_key {
	char comm[COMM_SIZE];
	__u64 cgroup_id;
	/* Not the namespace, whose address and number the next one may get. */
	struct offsets offsets;
};

struct name_event {
	struct event_header header;
	struct actor actor;
	struct timens time;
};

#endif
