/* SPDX-License-Identifier: GPL-2.0-only */
/* How far a long read has come, on standard error if that is a terminal. */
#ifndef HOST_RECORDING_PROGRESS_H
#define HOST_RECORDING_PROGRESS_H

#include "util/base.h"

struct progress {
	int fd;
	int64_t size;	/* 0 for a pipe */
	int64_t due_ns; /* 0 if there is no terminal */
	bool shown;
};

void progress_start(struct progress *progress, int fd);
/* Cheap enough to call for every line. */
void progress_update(struct progress *progress, size_t lines);
void progress_clear(struct progress *progress);

#endif
