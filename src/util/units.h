/* SPDX-License-Identifier: GPL-2.0-only */
/* Quantities as people read and type them. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that a call can stand among printf()'s arguments. */
struct text64 {
	char text[64];
};

struct text64 show_count(int64_t count);			 /* 412,000 */
struct text64 show_counted(int64_t count, const char *singular); /* 1 step, 2 steps */
struct text64 show_duration(int64_t ns);			 /* 20 ms, to three digits */
struct text64 show_offset(int64_t ns);				 /* +3600.25 s, exactly */
struct text64 show_share(int64_t part, int64_t whole); /* 94%; never rounds to 0% or 100% */
struct text64 show_ppm(int64_t ppb);		       /* +5.250 ppm, -83,333 ppm */
struct text64 show_figure(double value);	       /* 0.25, 12.3, 412,000 */
struct text64 show_elapsed(int64_t ns);		       /* 20 ms, 12.5 s, 3 min 20 s, 2 d 4 h */
struct text64 show_percent(double share);	       /* as show_share() */

/* Whole characters of a name that may be of any length, or NULL. */
struct text64 short_name(const char *name);

/* "20ms", "1.5 s", "50µs". Returns -EINVAL for bad text or no unit, -ERANGE for too much. */
int parse_duration(const char *text, int64_t *ns);

/* Plain decimal digits, from low to high. Returns -EINVAL or -ERANGE. */
int parse_integer(const char *text, int64_t low, int64_t high, int64_t *value);

/* A count as people type it: 1000, "1,000", 1_000, 1e3, 1000.0. Returns -EINVAL or -ERANGE. */
int parse_count(const char *text, int64_t high, int64_t *count);

#define SHARE_WHOLE 1000000

struct text64 show_fraction(int64_t share); /* 80%, 99.95% */

/* "0.8", "80%" or "80 %", in parts of SHARE_WHOLE. Returns -EINVAL, or -ERANGE above 1. */
int parse_share(const char *text, int64_t *share);

/* true, yes, on or 1, and their opposites, in any case. Returns -EINVAL. */
int parse_switch(const char *text, bool *on);

#endif
