/* SPDX-License-Identifier: GPL-2.0-only */
/* Programs that every probe relies on. They attach as a probe would, but no header lists them. */
#ifndef PROBES_BASE_H
#define PROBES_BASE_H

#include "probes/attach.h"
#include "probes/session.h"

#define GROUNDWORK_NAME "groundwork"

/* Those that these options need. */
const struct probe *groundwork_for(const struct session_options *options);

bool is_groundwork(const struct attached_program *attached);

#endif
