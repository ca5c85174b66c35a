/* SPDX-License-Identifier: GPL-2.0-only */
/* doctor's source of records: a host's state now, from its files and a brief run of the probes. */
#ifndef COMMANDS_DOCTOR_SCAN_H
#define COMMANDS_DOCTOR_SCAN_H

#include "probes/session.h"
#include "record/types/host.h"
#include "util/hash_map.h"

/* Stream a header, the state and an end. root is as in host/tree.h. */
int run_survey(const char *root, const struct session_options *options, struct sink *sink);

/* The rest is for the survey's own parts. */

struct survey {
	const char *root;
	struct sink *sink;
	struct table daemons;	      /* struct host_time_daemon *, from survey_processes() */
	struct table namespaces_seen; /* by inode number, likewise */
	int error;
};

void survey_emit(struct survey *survey, const struct record_type *type, struct record *record);
PRINTF(3, 4) void survey_omit(struct survey *survey, const char *what, const char *why, ...);

/* What a run of the probes found at its start. */
struct probe_trial {
	struct header *header;
	struct table records; /* struct record *, in order */
	char *obstacle;	      /* why no probe ran */
};

void try_probes(const char *root, const struct session_options *options, struct probe_trial *trial);
void free_probe_trial(struct probe_trial *trial);

struct host_read_cost measure_read_cost(void);
/* With a census by the timens probe, processes that /proc hides are no gap. */
void survey_processes(struct survey *survey, bool census_taken);
void survey_synchronisation(struct survey *survey);
/* For want of the napi probe: this network namespace's queues, through netlink or sysfs. */
void survey_queues(struct survey *survey);

#endif
