/* SPDX-License-Identifier: GPL-2.0-only */
/* Load the BPF programs, and attach each signal by the best source that works. */
#ifndef PROBES_ATTACH_H
#define PROBES_ATTACH_H

#include "probes/probe.h"

struct attach_request {
	struct probe_run *runs;
	size_t run_count;
	struct config config;
	bool allow_fentry;
	const char *btf_path;
};

struct attached_program {
	struct bpf_program *program;
	struct bpf_link *link;
	char *signals; /* comma-separated: those that depend on it; NULL for a backup */
	enum recoverable_miss miss_key;
	__u64 misses_reported;
};

struct attachment {
	struct bpf_object *object;
	struct attached_program *programs;
	size_t program_count;
};

/* Fills in each run's signals. Fails only if nothing at all can be watched. */
int attach(const struct attach_request *request, struct attachment *attachment);
void detach(struct attachment *attachment);

#endif
