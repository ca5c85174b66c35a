/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether any process met a scope's options, and if none did, what came nearest. */
#ifndef RECORD_MATCHES_H
#define RECORD_MATCHES_H

#include "record/scope.h"
#include "record/types/run.h"

enum process_option {
	OPTION_PID,
	OPTION_COMM,
	OPTION_CGROUP,
	OPTION_UNIT,
	OPTION_CONTAINER,
	PROCESS_OPTIONS
};

/* Starts zeroed, but for the scope. */
struct matches {
	const struct scope *scope;
	bool matched;
	struct text512 nearest;
	struct option_match {
		bool matched;
		struct text512 nearest;
		size_t distance;
	} options[PROCESS_OPTIONS];
};

void matches_offer(struct matches *matches, const struct process *process, bool pid_matches);

/* The record borrows its text from the matches, and has no times yet. */
struct filter_match matches_record(struct matches *matches);

#endif
