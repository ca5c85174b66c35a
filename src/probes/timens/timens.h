/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PROBES_TIMENS_TIMENS_H
#define PROBES_TIMENS_TIMENS_H

#include "bpf/timens.h"
#include "probes/probe.h"
#include "record/types/timens.h"
#include "util/hash_map.h"

enum {
	TIMENS_WRITES,
	TIMENS_ENTRIES_SIGNAL,
	TIMENS_READS,
	TIMENS_DEADLINES,
	TIMENS_MEMBERS
};

struct timens_state {
	struct hash_map containers; /* what was last reported of each */
	struct timens_place own;    /* slowpath's */
	int64_t scans;
	bool mismatches_reported; /* in this interval */
	bool in_use; /* some process is, or lately was, outside the initial namespace */
};

static inline struct time_namespace namespace_of(const struct timens *ns)
{
	return namespace_with(NUM(ns->inum), &ns->offsets);
}

/* Report containers whose offsets have changed, and the first time every namespace. */
void timens_run_scan(struct probe_run *run);
void timens_run_last_scan(struct probe_run *run);

void timens_report_mismatch(struct probe_run *run, const struct timens_mismatch_event *event);

void timens_release(struct probe_run *run);

#endif
