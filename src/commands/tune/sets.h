/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Other processes' epoll sets, each reached through a copy of its descriptor that is closed at
 * once.
 */
#ifndef COMMANDS_TUNE_SETS_H
#define COMMANDS_TUNE_SETS_H

#include "commands/tune/target.h"

/* Whether this kernel has EPIOCSPARAMS. */
bool sets_are_tunable(void);

/* How far the search of one process's descriptors has come. Starts zeroed. */
struct fd_cursor {
	bool begun;
	int next;	/* 0 between two passes */
	int end;	/* past the highest descriptor */
	int64_t cpu_ns; /* the process's CPU time when the pass began */
};

/*
 * Add a change for each epoll set that is found. The first call looks at every descriptor. Later
 * ones look at the new highest, and at the next `budget` of the others. Fails without a message.
 */
int sets_find(struct identity *process, const char *comm, struct fd_cursor *cursor, size_t budget,
	      struct hash_map *changes);

/* Why sets_find() failed, as a sentence without its capital. */
struct text512 sets_refusal(int64_t pid, const char *comm, int error);

/* Whether two descriptors are one set, as after fork() or dup(). Absent if either is gone. */
struct num same_set(const struct target *a, const struct target *b);

/* As target_read() and target_write(). */
int set_read(struct target *target, struct values *values);
int set_write(const struct target *target, struct values values);

#endif
