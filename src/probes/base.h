/* SPDX-License-Identifier: GPL-2.0-only */
/* Programs that every probe relies on. They attach as a probe would, but no header lists them. */
#ifndef PROBES_BASE_H
#define PROBES_BASE_H

#include "probes/attach.h"
#include "probes/session.h"

#define BASE_PROBE_NAME "base"

/* A probe with the signals that these options need. */
const struct probe *base_probe_for(const struct session_options *options);

bool is_base_signal(const char *name); /* as "probe.signal" */
bool is_base_program(const struct attached_program *attached);

#endif
