/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UTIL_TIMESPEC_H
#define UTIL_TIMESPEC_H

#include <time.h>

#include "util/base.h"

static inline int64_t ns_of(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* With the fraction positive, as the kernel wants it. */
static inline struct timespec timespec_of(int64_t ns)
{
	int64_t fraction = ns % NSEC_PER_SEC;

	return (struct timespec){ ns / NSEC_PER_SEC - (fraction < 0),
				  fraction < 0 ? fraction + NSEC_PER_SEC : fraction };
}

#endif
