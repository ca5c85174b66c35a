/* SPDX-License-Identifier: GPL-2.0-only */
/* The slowpath tune command line that a remedy gives. */
#ifndef RULES_NAPI_TUNE_COMMAND_H
#define RULES_NAPI_TUNE_COMMAND_H

#include "record/tuning.h"
#include "record/types/napi.h"

/* "slowpath tune --interface eth0 --queue 2"; with a process, which may be NULL, "--pid 812". */
void append_tune_command(char **remedy, const struct queue *queue, const struct process *process);
/* " --gro-flush-timeout 20us" */
void append_tunable(char **remedy, enum tunable tunable, int64_t value);

#endif
