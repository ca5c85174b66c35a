/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that a header lists, and how each of their signals attached. */
#ifndef RECORD_LISTED_PROBES_H
#define RECORD_LISTED_PROBES_H

#include "record/types/run.h"

/* What a probe or a signal has in place of a mechanism. */
#define SIGNAL_MISSING "missing" /* no source could be attached */
#define SIGNAL_ABSENT "absent"	 /* the kernel lacks the feature, so there is nothing to see */

struct lh_entry;

/* These two borrow from the header. */
struct listed_probe {
	const char *name;
	const char *attach; /* its weakest mechanism; may be NULL */
	bool optional;
	const struct lh_entry *position;
};

struct listed_signal {
	const char *name;      /* without its probe's */
	const char *mechanism; /* may be NULL */
	const struct lh_entry *position;
};

/* Step to the next, or from a zeroed one to the first. Returns false at the end. */
bool next_listed_probe(const struct header *header, struct listed_probe *probe);
bool next_listed_signal(const struct listed_probe *probe, struct listed_signal *signal);

#define for_each_listed_probe(probe, header) \
	for (struct listed_probe probe = { 0 }; next_listed_probe(header, &(probe));)
#define for_each_listed_signal(signal, probe) \
	for (struct listed_signal signal = { 0 }; next_listed_signal(probe, &(signal));)

/* What it cannot see; and why a better source was not used. NULL past the last. */
const char *listed_limit(const struct listed_probe *probe, size_t index);
const char *listed_refusal(const struct listed_probe *probe, size_t index);

/* Whether the run chose this probe; and whether some source of it also attached. */
bool header_lists_probe(const struct header *header, const char *probe);
bool header_attached_probe(const struct header *header, const char *probe);

/* "vdso", from "vdso.calls" */
struct text512 probe_of_signal(const char *signal);

/* How a signal ("napi.suspension") attached, or NULL if its probe did not run. */
const char *header_signal(const struct header *header, const char *signal);

/* Whether the probe has this signal, and could attach no source of it. */
bool header_lacks(const struct header *header, const char *signal);

#endif
