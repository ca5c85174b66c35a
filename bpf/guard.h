/* SPDX-License-Identifier: GPL-2.0-only */
/* What the guard's programs share with their loader, and what both leave pinned for readers. */
#ifndef BPF_GUARD_H
#define BPF_GUARD_H

#include "actor_details.h"

/* A pinned guard outlives an upgrade of slowpath. Raise this when anything below changes. */
#define GUARD_LAYOUT 1

#define GUARD_NAME_SIZE 256
#define GUARD_LIST_SIZE 4096
#define GUARD_CGROUP_SIZE 512
#define MAX_GUARD_CALLERS 64 /* in one list */
#define GUARD_DENIAL_SLOTS 512
#define MAX_GUARD_HOLDERS 1024

enum guard_action {
	GUARD_STEP,
	GUARD_STEER,
	GUARD_SWITCH,
	GUARD_ACTIONS
};

#define ACTION_BIT(action) (1U << (action))

enum guard_route {
	ROUTE_CLOCK_SETTIME,
	ROUTE_SETTIMEOFDAY,
	ROUTE_STIME,
	ROUTE_TIME_ZONE,
	ROUTE_ADJTIMEX,
	ROUTE_CURRENT_CLOCKSOURCE,
	ROUTE_UNBIND_CLOCKSOURCE,
	GUARD_ROUTES
};

/* The section ".rodata.guard". */
struct guard_config {
	__u32 guarded; /* of ACTION_BIT() */
	__u32 audit;
	__u32 warp_is_spent;
};

/*
 * The allowed executables form a tree, which is walked from a file's own name up to the root of
 * its filesystem. A unit is a single name on device 0, which no filesystem has.
 */
struct guard_name {
	__u32 device;
	__u32 below; /* the node of the name that was looked up before this one, or 0 */
	char text[GUARD_NAME_SIZE];
};

struct guard_node {
	__u32 id;
	__u32 allowed; /* of ACTION_BIT(), if the path ends here */
};

/* The keys of the map of counts. Like the denials, it outlasts each guard. */
enum guard_count {
	COUNT_DENIALS,
	COUNT_CHANGES,	  /* times that a guard was loaded, changed or lifted */
	COUNT_SILENCINGS, /* times that ftrace was turned off */
	GUARD_COUNTS
};

#define SLOT_BUSY (~0ULL)

/* Denials are numbered from 1, and each goes in the slot that its number gives. */
struct guard_denial {
	__u64 number; /* SLOT_BUSY while the rest is written */
	struct event_header header;
	struct actor actor;
	struct actor_details details;
	__u8 action, route, audit, on_cgroup_v1;
	__u32 cgroup_length;
	char cgroup[GUARD_CGROUP_SIZE +
		    GUARD_NAME_SIZE]; /* a long path gives way to an ancestor's */
};

/* Who had a clocksource file open when the guard was loaded. The key is the file's address. */
struct guard_holder {
	__u32 pid, fd;
	__u32 route;
	char comm[COMM_SIZE];
};

/* The rest is only for readers. */

enum guard_hook {
	HOOK_SETTIME,
	HOOK_CAPABLE,
	HOOK_OPEN,
	HOOK_CLOSE,
	HOOK_FTRACE,
	GUARD_HOOKS
};

/* Where a path led when the guard was loaded. */
struct guard_place {
	__u64 device;
	__u64 checksum;
};

struct guard_settings {
	__u32 layout;
	__u32 hooks; /* a bit for each enum guard_hook that is pinned */
	struct guard_config config;
	__u32 unused;
	__u64 change; /* the value of COUNT_CHANGES that this guard made */
	__u64 since_ns;
	__u64 root_device, root_inode; /* of the loader's root directory */
	struct guard_place places[GUARD_ACTIONS][MAX_GUARD_CALLERS];
	char callers[GUARD_ACTIONS][GUARD_LIST_SIZE];
	char policy[GUARD_LIST_SIZE];
};

#endif
