/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_BENCH_BENCH_H
#define COMMANDS_BENCH_BENCH_H

#include "record/record.h"

/* Measure every clock, and stream the results from a header to an end. Needs no privileges. */
int run_bench(struct sink *sink);

#endif
