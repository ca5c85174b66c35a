/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TESTS_CALLERS_STAMP_H
#define TESTS_CALLERS_STAMP_H

#include <time.h>

/* Each of these keeps a frame and a name of its own. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

long stamp_directly(void);
long stamp_through_libc(clockid_t clock);

/* Calls a function that the library does not export. */
long stamp_privately(void);

#endif
