/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of `slowpath tune`, and the steps that its ways of running share. */
#ifndef COMMANDS_TUNE_TUNER_H
#define COMMANDS_TUNE_TUNER_H

#include <signal.h>

#include "commands/tune/processes.h"
#include "commands/tune/saved.h"
#include "commands/tune/tune.h"

/* An entry of the request, and the device that it names. */
struct job {
	const struct tuning *tuning;
	struct device device; /* zeroed if it names none */
	struct num instance;  /* of its queue; known only to an undo */
	size_t sets;	      /* how many have been found for it */
};

struct tuner {
	const struct tune_request *request;
	struct hash_map jobs;
	struct process_scan scan;
	struct command command;
	struct identity holder; /* slowpath itself, if it stays and undoes its changes at the end */
	size_t searched;	/* how many processes the latest round looked into */
	bool interrupted;
};

/* plan.c: what should change. */

bool job_names_processes(const struct tuner *tuner, const struct job *job);
bool job_covers(const struct tuner *tuner, const struct job *job,
		const struct scanned_process *member);

/* Returns -ENODEV, without a message, if there is no such interface. */
int job_find_device(const struct tuner *tuner, struct job *job);

/* Everything that the request names, changed or not. Refuses what cannot work. */
int plan_all(struct tuner *tuner, struct hash_map *changes);

/* Only the epoll sets that are new since the last round, or have lost their values. */
void plan_newcomers(struct tuner *tuner, struct hash_map *changes);

/* commit.c: changing it. */

/* Write all that differ, noting each one's error. Returns the first, which may end it early. */
int write_changes(struct hash_map *changes, bool stop_at_error);

/* Save the old values, then write the new. All or nothing; drops the sets that have gone. */
int commit(const struct tuner *tuner, struct saved *saved, struct hash_map *changes);

/* The pid of another tune that is running and holds this entry, or 0. The entry may be NULL. */
int64_t other_holder(const struct tuner *tuner, const struct entry *entry);

/* undo.c */

/* Restore what the request names; or, in a tune that stayed, what it holds. */
int undo(struct tuner *tuner);

/* follow.c */

/* Start the command, if any, and tune what appears until it is time to stop. */
int follow(struct tuner *tuner, const sigset_t *stop_signals);

/* neighbours.c */

/* Warn of other traffic whose packets these settings delay. */
void warn_of_neighbours(const struct tuner *tuner, const struct hash_map *changes);

/* report.c */

void report_start(const struct tuner *tuner);
/* A record for each change; `action` is for those that change something. */
void report_changes(const struct tuner *tuner, const struct hash_map *changes, const char *action);
/* A closing sentence, which --json leaves out. */
PRINTF(2, 3) void report_note(const struct tuner *tuner, const char *format, ...);
int report_end(const struct tuner *tuner);

/* "2 queues and 5 epoll sets", counting those that differ; empty if none does. */
struct text512 count_changes(const struct hash_map *changes);

#endif
