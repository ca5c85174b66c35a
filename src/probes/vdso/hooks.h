/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs on clock_gettime(), which the vdso and timens probes share. */
#ifndef PROBES_VDSO_HOOKS_H
#define PROBES_VDSO_HOOKS_H

#include "probes/probe.h"

/* clang-format off */

/* A backup comes first, because the program that was attached to a function last runs first. */
#define GETTIME_BY_FENTRY \
	{ "backup_gettime", .backup = true }, \
	{ "vdso_gettime", .miss_key = MISSED_GETTIME }, \
	{ "backup32_gettime", .compat = true, .backup = true }, \
	{ "vdso32_gettime", .compat = true, .miss_key = MISSED_GETTIME32 }, \
	{ "backup32_gettime64", .compat = true, .backup = true }, \
	{ "vdso32_gettime64", .compat = true, .miss_key = MISSED_GETTIME32_TIME64 }

#define CLOCK_CALLS_BY_TRACEPOINT(...) \
	{ "backup_exit", SYSCALLS(__VA_ARGS__), .backup = true, .miss_key = MISSED_SYS_EXIT }, \
	{ "vdso_enter", SYSCALLS(__VA_ARGS__), .miss_key = MISSED_SYS_ENTER }

/* clang-format on */

#endif
