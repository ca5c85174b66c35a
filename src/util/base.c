// SPDX-License-Identifier: GPL-2.0-only
#include "util/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

static char latest_message[1024];
static void (*diversion)(const char *line);

PRINTF(2, 0) static void log_line(const char *prefix, const char *format, va_list args)
{
	char *message = xvasprintf(format, args), *inert = inert_text(message);
	char *line = xasprintf("slowpath: %s%s\n", prefix, inert);

	if (diversion)
		diversion(line);
	else
		fputs(line, stderr);
	if (!*prefix)
		snprintf(latest_message, sizeof(latest_message), "%s", message);
	free(line);
	free(inert);
	free(message);
}

void log_divert(void (*take)(const char *line))
{
	diversion = take;
}

const char *last_error(void)
{
	return latest_message;
}

void log_notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("note: ", format, args);
	va_end(args);
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("warning: ", format, args);
	va_end(args);
}

void log_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("", format, args);
	va_end(args);
}

void *must_have(void *allocated)
{
	if (!allocated) {
		fputs("slowpath: out of memory\n", stderr);
		exit(EXIT_CANNOT_RUN);
	}
	return allocated;
}

void *xalloc(size_t size)
{
	return must_have(calloc(1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return text ? must_have(strdup(text)) : NULL;
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void replace_text(char **owned, const char *text)
{
	char *copy = xstrdup(text);

	free(*owned);
	*owned = copy;
}

bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

int64_t add_clamped(int64_t a, int64_t b)
{
	int64_t sum;

	if (__builtin_add_overflow(a, b, &sum))
		return b > 0 ? INT64_MAX : INT64_MIN;
	return sum;
}

int64_t subtract_clamped(int64_t a, int64_t b)
{
	int64_t difference;

	if (__builtin_sub_overflow(a, b, &difference))
		return b < 0 ? INT64_MAX : INT64_MIN;
	return difference;
}

int64_t magnitude(int64_t value)
{
	return value < 0 ? subtract_clamped(0, value) : value;
}

struct text512 format_text(const char *format, ...)
{
	struct text512 name;
	va_list args;

	va_start(args, format);
	vsnprintf(name.text, sizeof(name.text), format, args);
	va_end(args);
	return name;
}
