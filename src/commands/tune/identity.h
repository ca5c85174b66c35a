/* SPDX-License-Identifier: GPL-2.0-only */
/* A process, told apart from any other that has had or will have its pid. */
#ifndef COMMANDS_TUNE_IDENTITY_H
#define COMMANDS_TUNE_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

struct identity {
	int64_t pid;
	int64_t started_ns;
	/*
	 * The inode number of its pidfd, or 0 until one is opened. A start time counts only ticks
	 * of 10 ms, but from Linux 6.9 this is unique until the next boot.
	 */
	int64_t serial;
};

/* A pidfd for this very process, or -ESRCH if it has ended. Fills in the serial. */
int identity_open(struct identity *identity);

bool identity_lives(struct identity identity);
bool same_identity(const struct identity *a, const struct identity *b);
struct identity own_identity(void);

#endif
