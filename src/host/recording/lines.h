/* SPDX-License-Identifier: GPL-2.0-only */
/* A file, compressed with zstd or not, as a stream of lines of bounded length. */
#ifndef HOST_RECORDING_LINES_H
#define HOST_RECORDING_LINES_H

#include <stdbool.h>
#include <sys/types.h>

#define MAX_LINE_BYTES (1 << 20)

struct line {
	char *text; /* NUL-terminated, without its line ending; NULL at the end of the file */
	size_t length;
	bool terminated; /* false for a last line that has no newline */
};

struct lines;

/* The name is for messages. The descriptor stays the caller's. */
struct lines *lines_open(int fd, const char *name);

/* Returns 0 or a negative errno; -E2BIG, for too long a line, is left to the caller to report. */
int lines_next(struct lines *lines, struct line *line);

void lines_close(struct lines *lines);

#endif
