// SPDX-License-Identifier: GPL-2.0-only
#include "host/recording/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/clock.h"
#include "util/units.h"

#define PERIOD_NS (250 * NSEC_PER_MSEC)
#define LINES_PER_LOOK 1024

void progress_start(struct progress *progress, int fd)
{
	struct stat file;

	*progress = (struct progress){ .fd = fd };
	if (isatty(STDERR_FILENO) && !same_text(getenv("TERM"), "dumb"))
		progress->due_ns = host_clock_ns(CLOCK_MONOTONIC) + PERIOD_NS;
	if (!fstat(fd, &file) && S_ISREG(file.st_mode))
		progress->size = file.st_size;
}

/* The cursor goes back to the start, so that any message, which is longer, covers the line. */
void progress_update(struct progress *progress, size_t lines)
{
	if (!progress->due_ns || lines % LINES_PER_LOOK ||
	    host_clock_ns(CLOCK_MONOTONIC) < progress->due_ns)
		return;
	progress->due_ns = host_clock_ns(CLOCK_MONOTONIC) + PERIOD_NS;
	progress->shown = true;
	if (progress->size)
		fprintf(stderr, "\033[KReading: %s\r",
			show_share(lseek(progress->fd, 0, SEEK_CUR), progress->size).text);
	else
		fprintf(stderr, "\033[KReading: %s\r", show_counted((int64_t)lines, "line").text);
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fputs("\033[K", stderr);
	progress->shown = false;
}
