/* SPDX-License-Identifier: GPL-2.0-only */
/* Passes on what a scope admits, under a header that says so. */
#ifndef RECORD_FILTER_H
#define RECORD_FILTER_H

#include "record/family.h"
#include "record/matches.h"

struct scope_filter {
	struct sink sink;
	struct scope scope;
	struct sink *next;
	bool live;
	bool interface_seen;
	struct matches matches;
	struct process_family family;
	int64_t lost;
};

/* In a live run the BPF programs have applied --pid, --comm and --cgroup already. */
void scope_filter_init(struct scope_filter *filter, const struct scope *scope, bool live,
		       struct sink *next);
void scope_filter_release(struct scope_filter *filter);

#endif
