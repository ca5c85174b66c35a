/* SPDX-License-Identifier: GPL-2.0-only */
/* The command after "--", and everything it starts. */
#ifndef HOST_COMMAND_H
#define HOST_COMMAND_H

#include <sys/types.h>

#include "record/record.h"
#include "util/hash_map.h"

struct command {
	pid_t pid;
	struct num exit_status;
	/* Children that slowpath was born with, as after `server & exec slowpath`. */
	struct hash_map inherited;
};

/* Fails with a message unless the program can be found and executed. */
int command_find(const char *program);

/* Makes slowpath a subreaper, so that daemons stay its descendants. */
int command_start(struct command *command, char *const *argv, bool stdout_to_stderr);

/* Collect what has ended. Returns whether anything is still running. */
bool command_reap(struct command *command);

/* Ask what is still running to end, and give it a moment. */
void command_stop(struct command *command);

#endif
