// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/names.h"

static const struct field fields[] = {
	PROCESS_FIELDS(struct process_seen),
	FIELD_AS("ns", struct process_seen, time.ns, 0, "its time namespace, if that has offsets",
		 NULL),
	FIELD_AS("monotonic_ns", struct process_seen, time.offsets_ns[OFFSET_MONOTONIC], 0,
		 "that namespace's offset for the monotonic clocks", NULL),
	FIELD_AS("boottime_ns", struct process_seen, time.offsets_ns[OFFSET_BOOTTIME], 0,
		 "its offset for CLOCK_BOOTTIME", NULL),
};

const struct record_type process_seen_type = {
	.name = "process.seen",
	.help = "The first process seen with a name, cgroup and time offsets: at start, every 30 seconds, at the end, or as it exits. It tells a policy that a process ran, though it made no clock system call.",
	.probe = "vdso",
	.signal = "vdso.processes",
	RECORD_LAYOUT(struct process_seen, fields),
	.scope = SCOPE_PROCESS,
	.lasts = UNTIL_RESTATED,
	.identity = "comm cgroup unit container_id monotonic_ns boottime_ns",
};
