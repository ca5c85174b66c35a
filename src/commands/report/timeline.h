/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_REPORT_TIMELINE_H
#define COMMANDS_REPORT_TIMELINE_H

#include "views/digest/digest.h"
#include "views/page/page.h"

/* Fallbacks, the clocksource, steps, each busy queue and losses, over one axis. */
void print_timeline(const struct page *page, const struct digest *digest);

#endif
