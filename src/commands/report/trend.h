/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_REPORT_TREND_H
#define COMMANDS_REPORT_TREND_H

#include "views/diff/compare.h"
#include "views/page/page.h"

#define MAX_TREND_RECORDINGS 1000

/* Read each in turn, compare it with the one before, and print. Returns 0 or a negative errno. */
int print_trend(enum format format, char *const *paths, size_t count, const struct policy *policy,
		const struct thresholds *thresholds);

#endif
