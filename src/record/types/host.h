/* SPDX-License-Identifier: GPL-2.0-only */
/* What doctor finds without a probe. */
#ifndef RECORD_TYPES_HOST_H
#define RECORD_TYPES_HOST_H

#include "record/types/timens.h"

struct host_read_cost {
	struct record record;
	struct num read_ns;
	struct num syscall_ns;
	struct num coarse_ns;
	struct num emulated;
};

struct host_processes {
	struct record record;
	struct num examined;
	struct num hidden;
	struct num namespaces;
	struct num shifted;
};

struct host_timens {
	struct record record;
	struct time_namespace time;
	struct num processes;
	const char *members;
	struct process process;
};

struct host_timens_parent {
	struct record record;
	struct time_namespace time;
	struct num on_host_time;
	struct process process;
};

struct host_overmount {
	struct record record;
	const char *path;
	const char *file_system;
	const char *source;
	struct num boottime_ns;
	struct process process;
};

struct host_device {
	struct record record;
	const char *interface;
	struct num defer_hard_irqs;
	struct num gro_flush_timeout_ns;
};

struct host_omission {
	struct record record;
	const char *what;
	const char *why;
};

extern const struct record_type host_read_cost_type, host_processes_type, host_timens_type,
	host_timens_parent_type, host_overmount_type, host_device_type, host_omission_type;
#define HOST_RECORD_TYPES                                                                        \
	&host_read_cost_type, &host_processes_type, &host_timens_type, &host_timens_parent_type, \
		&host_overmount_type, &host_device_type, &host_omission_type

#endif
