/* SPDX-License-Identifier: GPL-2.0-only */
/* A time namespace's offsets, by clock. */
#ifndef BPF_OFFSETS_H
#define BPF_OFFSETS_H

#include "clockids.h"

enum offset_clock {
	OFFSET_MONOTONIC,
	OFFSET_BOOTTIME,
	OFFSET_CLOCKS
};

struct offsets {
	long long ns[OFFSET_CLOCKS];
};

/* As in /proc/PID/timens_offsets. */
static inline const char *offset_clock_name(enum offset_clock clock)
{
	static const char *const names[OFFSET_CLOCKS] = { "monotonic", "boottime" };

	return names[clock];
}

/* What the namespace adds to a reading of this clock. */
static inline long long offset_for(const struct offsets *offsets, enum clock_kind kind)
{
	if (clock_has_monotonic_offset(kind))
		return offsets->ns[OFFSET_MONOTONIC];
	return clock_has_boottime_offset(kind) ? offsets->ns[OFFSET_BOOTTIME] : 0;
}

/* Wraps around, as two offsets can be further apart than either is from 0. */
static inline struct offsets offsets_minus(struct offsets a, struct offsets b)
{
	for (int i = 0; i < OFFSET_CLOCKS; i++)
		a.ns[i] = (long long)((unsigned long long)a.ns[i] - b.ns[i]);
	return a;
}

static inline bool offsets_are_zero(struct offsets offsets)
{
	for (int i = 0; i < OFFSET_CLOCKS; i++)
		if (offsets.ns[i])
			return false;
	return true;
}

#endif
