/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's would clash with slowpath's. */
#undef fail

#include "record/histogram.h"

/* xorshift64: seeded, so that a failure repeats. */
static inline uint64_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

static inline struct histogram random_histogram(const struct histogram_shape *shape, uint64_t *seed)
{
	struct histogram histogram = { .known = true };

	for (size_t i = 0; i < shape->buckets; i++)
		if (next_random(seed) % 2)
			histogram.counts[i] = (int64_t)(next_random(seed) >> (8 + *seed % 56));
	return histogram;
}

#endif
