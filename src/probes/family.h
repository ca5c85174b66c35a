/* SPDX-License-Identifier: GPL-2.0-only */
/* The descendants of the processes that --pid names. */
#ifndef PROBES_FAMILY_H
#define PROBES_FAMILY_H

#include "probes/attach.h"
#include "record/scope.h"

/* Tell the programs of those born before they were attached, which may yet be orphaned. */
int note_descendants(const struct attachment *bpf, const struct scope *scope);

#endif
