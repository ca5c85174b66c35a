/* SPDX-License-Identifier: GPL-2.0-only */
/* A comparison, on standard output. */
#ifndef VIEWS_DIFF_OUTPUT_H
#define VIEWS_DIFF_OUTPUT_H

#include "views/diff/compare.h"
#include "views/page/page.h"

extern const enum tone outcome_tones[OUTCOMES];

void print_comparison(enum format format, const struct comparison *comparison);

/* "1,200/s", "94%", "35 ns", or "-" for NAN. */
struct text512 show_measured(const char *unit, double value);

/* "vDSO fallbacks, nginx: 0/s to 1,200/s" */
struct text512 summarise_change(const struct change *change);

#endif
