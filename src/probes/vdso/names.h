/* SPDX-License-Identifier: GPL-2.0-only */
/* The process.seen records. */
#ifndef PROBES_VDSO_NAMES_H
#define PROBES_VDSO_NAMES_H

#include "probes/probe.h"
#include "util/hash_map.h"

#define NAMES_SIGNAL                                                                                \
	{                                                                                           \
		.name = "processes",                                                                \
		.without =                                                                          \
			"a policy's rule for a process that makes no clock system call is unknown", \
		.sources = { { BY_SCAN, HOOKS(HOOK("names_scan"), HOOK("names_exit")) },            \
			     { BY_SCAN, HOOKS(HOOK("names_exit")) } },                              \
	}

/* Starts zeroed. */
struct names {
	struct hash_map reported;
	int64_t waited_ns;
};

void names_run_scan(struct probe_run *run, struct names *names);
void names_event(struct probe_run *run, struct names *names, const struct event_header *event);
void names_end_interval(struct probe_run *run, struct names *names, bool last);
void names_release(struct names *names);

#endif
