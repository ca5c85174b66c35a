/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PROBES_NAPI_NAPI_H
#define PROBES_NAPI_NAPI_H

#include "bpf/napi.h"
#include "probes/probe.h"
#include "record/types/napi.h"
#include "util/hash_map.h"

enum {
	NAPI_POLLS,
	NAPI_INSTANCES,
	NAPI_SUSPENSION,
	NAPI_BATCHES,
	NAPI_EPOLL_SETS
};

/* What has been reported of one instance. */
struct instance {
	struct napi_identity identity;
	struct napi_config config;
	struct napi_counts counts;
	struct batch_peak batch_peak;
	struct hash_map sets; /* the epoll sets reported for it */
	bool announced;
	unsigned int scans_asked;
};

struct napi_state {
	struct hash_map instances;     /* by id */
	struct hash_map unbound_sets;  /* reported without a queue */
	struct hash_map followed_sets; /* every set reported, by process and descriptor */
	uint64_t set_versions;
	bool scan_whole;
	bool wants_epoll_scan;
	int64_t epoll_scan_due_ns, epoll_scan_gap_ns;
};

/* The text is good as long as the identity is. */
struct queue queue_of(const struct napi_identity *identity);

void napi_report_instances(struct probe_run *run);
void napi_free_instances(struct napi_state *state);

/* Report a set, unless it already has been as it is. instance may be NULL. */
void napi_report_set(struct probe_run *run, struct instance *instance, const struct epoll_set *set);
void napi_run_epoll_scan(struct probe_run *run);
/* Have this interval report every set again. */
void napi_forget_sets(struct probe_run *run);

#endif
