/* SPDX-License-Identifier: GPL-2.0-only */
/* The flight recorder: windows saved as recordings, in a directory of bounded size. */
#ifndef COMMANDS_SERVE_FLIGHT_H
#define COMMANDS_SERVE_FLIGHT_H

#include <sys/types.h>

#include "commands/serve/window.h"

struct flight_recorder {
	const char *path; /* NULL if there is no recorder */
	int64_t max_bytes;
	int directory;
	pid_t writer;
	char *cause; /* of the recording that is due */
	int64_t written, failed;
};

/* Fill in path and max_bytes first. */
int flight_open(struct flight_recorder *recorder);

/*
 * Have the window written by a child process, so that a slow disk holds nothing up. While an
 * earlier one is being written, the request waits for flight_reap().
 */
void flight_record(struct flight_recorder *recorder, const struct window *window,
		   const char *cause);

/* On SIGCHLD. */
void flight_reap(struct flight_recorder *recorder, const struct window *window);

/* Waits for what is due to be written. */
void flight_close(struct flight_recorder *recorder, const struct window *window);

#endif
