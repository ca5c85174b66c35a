/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's clocks, even when slowpath itself runs in a time namespace. */
#ifndef HOST_CLOCK_H
#define HOST_CLOCK_H

#include "bpf/offsets.h"
#include "util/timespec.h"

/* As this process sees it. */
int64_t clock_ns(clockid_t clock);

/* The same, by system call. */
int64_t clock_syscall_ns(clockid_t clock);

/* What this process's time namespace adds to a clock; and the clock with that taken out. */
int64_t own_offset_ns(clockid_t clock);
int64_t host_clock_ns(clockid_t clock);

/* CLOCK_REALTIME less CLOCK_MONOTONIC, exactly. Only a step changes it. */
int64_t realtime_offset_ns(void);

/* CLOCK_TAI less CLOCK_REALTIME. */
int64_t tai_offset_ns(void);

/* From the text of a timens_offsets file, which may be NULL. */
struct offsets parse_offsets(const char *text);

#endif
