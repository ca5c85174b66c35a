/* SPDX-License-Identifier: GPL-2.0-only */
/* The tun probe's records. A real probe's are in src/record/types/NAME.h and NAME.c. */
#ifndef EXAMPLE_RECORDS_H
#define EXAMPLE_RECORDS_H

#include "record/types/process.h"

struct tun_writes {
	struct record record;
	struct process process;
	struct num ifindex;
	const char *mode;
	struct num count;
};

extern const struct record_type tun_writes_type;

#endif
