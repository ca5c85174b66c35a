/* SPDX-License-Identifier: GPL-2.0-only */
/* doctor's source of records: a host's state now, from its files and a brief run of the probes. */
#ifndef COMMANDS_DOCTOR_SCAN_H
#define COMMANDS_DOCTOR_SCAN_H

#include "probes/session.h"
#include "record/types/host.h"
#include "record/types/sync.h"
#include "util/hash_map.h"

/* Stream a header, the state and an end. root is as in host/tree.h. */
int scan_host(const char *root, const struct session_options *options, struct sink *sink);

/* The rest is for the scan's own parts. */

struct host_scan {
	const char *root;
	struct sink *sink;
	struct hash_map daemons;	 /* struct host_time_daemon *, from scan_processes() */
	struct hash_map namespaces_seen; /* by inode number, likewise */
	int error;
};

void scan_emit(struct host_scan *scan, const struct record_type *type, struct record *record);
PRINTF(3, 4) void scan_omit(struct host_scan *scan, const char *what, const char *why, ...);

/* What a run of the probes found at its start. */
struct probe_trial {
	struct header *header;
	struct hash_map records; /* struct record *, in order */
	struct hash_map daemons; /* struct host_time_daemon * */
	char *obstacle;		 /* why no probe ran */
};

void try_probes(const char *root, const struct session_options *options, struct probe_trial *trial);
void free_probe_trial(struct probe_trial *trial);

struct host_read_cost measure_read_cost(void);
/* With a scan by the timens probe, processes that /proc hides are no gap. */
void scan_processes(struct host_scan *scan, bool scanned);
void scan_synchronisation(struct host_scan *scan, const struct probe_trial *trial);
/* For want of the napi probe: this network namespace's queues, through netlink or sysfs. */
void scan_queues(struct host_scan *scan);

#endif
