/* SPDX-License-Identifier: GPL-2.0-only */
/* A log that never waits for its reader, since the loop that writes it also traces and answers. */
#ifndef COMMANDS_SERVE_LOG_H
#define COMMANDS_SERVE_LOG_H

#include "util/base.h"

/* From now on, lines that stderr has no room for are queued, and past 64 KiB dropped. */
void log_queue_open(void);

/* Write what there is room for now, and then how many lines were dropped. */
void log_queue_drain(void);

/* In a child, which must not repeat its parent's lines. */
void log_queue_forget(void);

/* Gives the reader a moment more. Returns whether every line was written. */
bool log_queue_close(void);

/* For a line that a child could not write. */
void log_count_dropped(void);
int64_t log_lines_dropped(void);

#endif
