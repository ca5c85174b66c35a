/* SPDX-License-Identifier: GPL-2.0-only */
/* Keep the hook on seccomp's answers attached only where a filter may refuse a clock call. */
#ifndef PROBES_VDSO_REFUSALS_H
#define PROBES_VDSO_REFUSALS_H

#include "bpf/seccomp.h"
#include "probes/attach.h"

/* Starts zeroed. */
struct refusals {
	struct attached_program *hook; /* NULL if seccomp is not watched */
	volatile struct filter_data *filters;
	__u64 skipped;
};

/* source is that of the signal vdso.seccomp, or NULL. */
void refusals_start(struct probe_run *run, struct refusals *refusals, const struct source *source);

/* Attach the hook if it has become necessary, and report what it may have missed. */
void refusals_update(struct probe_run *run, struct refusals *refusals);
void refusals_release(struct probe_run *run, struct refusals *refusals);

#endif
