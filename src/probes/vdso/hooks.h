/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs on clock_gettime(), which the vdso and timens probes share. */
#ifndef PROBES_VDSO_HOOKS_H
#define PROBES_VDSO_HOOKS_H

#include "probes/probe.h"

/* clang-format off */

/* A spare comes first, because the program that was attached to a function last runs first. */
#define GETTIME_BY_FENTRY \
	{ "spare_gettime", .spare = true }, \
	{ "vdso_gettime", .tally = TALLY_GETTIME }, \
	{ "spare32_gettime", .compat = true, .spare = true }, \
	{ "vdso32_gettime", .compat = true, .tally = TALLY_GETTIME32 }, \
	{ "spare32_gettime64", .compat = true, .spare = true }, \
	{ "vdso32_gettime64", .compat = true, .tally = TALLY_GETTIME32_TIME64 }

#define CLOCK_CALLS_BY_TRACEPOINT(...) \
	{ "spare_exit", SYSCALLS(__VA_ARGS__), .spare = true, .tally = TALLY_SYS_EXIT }, \
	{ "vdso_enter", SYSCALLS(__VA_ARGS__), .tally = TALLY_SYS_ENTER }

/* clang-format on */

#endif
