/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds a scope against the processes in /proc, since BPF reports none that it filters out. */
#ifndef HOST_RUNNING_MATCHES_H
#define HOST_RUNNING_MATCHES_H

#include "record/matches.h"

void match_running_processes(struct matches *matches);

/* A command has not started yet, so the programs that its words name stand in for it. */
void match_command(struct matches *matches, char *const *command);

#endif
