/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_TUNE_TUNE_H
#define COMMANDS_TUNE_TUNE_H

#include "record/scope.h"
#include "record/tuning.h"

struct tune_request {
	/* Where two cover one queue or process, the later one's values win. */
	const struct tuning *tunings;
	size_t tuning_count;
	struct num napi_id;
	/* With the command, the processes of a tuning that names none of its own. */
	struct scope scope;
	char **command;
	bool show; /* no tuning has a value */
	bool follow, dry_run, undo, json;
};

/* Returns a negative errno, or else the status to exit with: the command's, if there is one. */
int run_tune(const struct tune_request *request);

#endif
