// SPDX-License-Identifier: GPL-2.0-only
/* faulty overrun|overflow|leak|none: commits a fault that a sanitizer must report. */
#include <limits.h>
#include <stdio.h>

#include "workload.h"

static char *volatile block;
static volatile int largest = INT_MAX, size = 8;

int main(int argc, char **argv)
{
	block = calloc(1, size);
	if (!block)
		return 1;
	if (is(argv[1], "overrun"))
		printf("%d\n", block[size]);
	if (is(argv[1], "overflow"))
		printf("%d\n", largest + argc);
	/* A stale pointer on the stack can hide one block, but not all of these. */
	for (int i = 0; is(argv[1], "leak") && i < 100; i++)
		block = calloc(1, size);
	free(block);
	return 0;
}
