/* SPDX-License-Identifier: GPL-2.0-only */
/* Whatever the programs dropped or never saw, as records. */
#ifndef PROBES_LOSSES_H
#define PROBES_LOSSES_H

#include "probes/attach.h"

/* Emit what was lost since the last call, unless that was before the run began. */
void report_losses(struct session *session, bool emit);

/* How often the kernel has skipped a program because a task was preempted inside it. */
__u64 skipped_runs(const struct bpf_program *program);

#endif
