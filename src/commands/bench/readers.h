/* SPDX-License-Identifier: GPL-2.0-only */
/* Every way to read a clock. */
#ifndef COMMANDS_BENCH_READERS_H
#define COMMANDS_BENCH_READERS_H

#include <time.h>

#include "record/record.h"

struct clock_reader {
	const char *clock, *route;
	int64_t (*read_ns)(clockid_t clock);
	clockid_t id;
	struct num resolution_ns, enters_kernel;
};

#define MAX_READERS 32

/*
 * Lists those that work here, and returns how many. Call it again after changing time namespace.
 * *calibration says whether the calibrated TSC is among them, or why not.
 */
size_t list_readers(struct clock_reader readers[MAX_READERS], const char **calibration);

#endif
