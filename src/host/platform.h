/* SPDX-License-Identifier: GPL-2.0-only */
/* What a host runs on, and how it came by its clocksource. */
#ifndef HOST_PLATFORM_H
#define HOST_PLATFORM_H

#include "record/types/clocksource.h"

/* A record for record_free(), or NULL if the tree (see tree.h) names no clocksource. */
struct clock_source *examine_clocksource(const char *root);

#endif
