/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages, memory and arithmetic for every other file. */
#ifndef UTIL_BASE_H
#define UTIL_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define NSEC_PER_USEC INT64_C(1000)
#define NSEC_PER_MSEC INT64_C(1000000)
#define NSEC_PER_SEC INT64_C(1000000000)

enum exit_status {
	EXIT_FINE = 0,
	EXIT_RULE_FAILED = 1,
	EXIT_CANNOT_RUN = 2,
	EXIT_UNKNOWN = 3,
};

/* One line on stderr, with other people's text made inert. */
PRINTF(1, 2) void log_notice(const char *format, ...);
PRINTF(1, 2) void log_warning(const char *format, ...);
PRINTF(1, 2) void log_error(const char *format, ...);
/* Give each whole line to this function instead of stderr, or with NULL stop doing so. */
void log_divert(void (*take)(const char *line));
/* The text of the latest log_error(), for a report, or a screen that wiped it. */
const char *last_error(void);

/* Report an error where its cause is known, and give the negative errno to return. */
#define fail(error, ...) (log_error(__VA_ARGS__), -(error))

/* These exit when memory runs out. xalloc() zeroes, and xstrdup(NULL) is NULL. */
__attribute__((returns_nonnull)) void *must_have(void *allocated);
__attribute__((returns_nonnull)) void *xalloc(size_t size);
char *xstrdup(const char *text);
PRINTF(1, 2) __attribute__((returns_nonnull)) char *xasprintf(const char *format, ...);
PRINTF(1, 0) __attribute__((returns_nonnull)) char *xvasprintf(const char *format, va_list args);

/* Free *owned and put a copy of text in its place. */
void replace_text(char **owned, const char *text);

/* Either may be NULL. */
bool same_text(const char *a, const char *b);

/* Recordings are outside input, so sums and differences of their numbers saturate. */
int64_t add_clamped(int64_t a, int64_t b);
int64_t subtract_clamped(int64_t a, int64_t b);
int64_t magnitude(int64_t value);

/* A phrase, returned by value. */
struct text512 {
	char text[512];
};

PRINTF(1, 2) struct text512 format_text(const char *format, ...);

#endif
