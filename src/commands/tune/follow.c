// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls, because the kernel tells nobody of a new epoll set. The alternatives are ptrace, which
 * stops the server, and a program on every system call of the host.
 */
#include "commands/tune/tuner.h"
#include "host/clock.h"

#define ROUND_NS (100 * NSEC_PER_MSEC)
#define ROUNDS_AFTER_FAILURE 50

static int tune_newcomers(struct tuner *tuner)
{
	struct hash_map changes = { 0 };
	struct saved saved;
	int error;

	plan_newcomers(tuner, &changes);
	if (!hash_map_size(&changes))
		return 0;
	error = saved_open(&saved, SAVED_CREATE);
	hash_map_for_each(struct setting_change, change, &changes)
		if (other_holder(tuner, saved_find(&saved, &change->target, true)))
			hash_map_remove(&changes, change);
	if (!error && hash_map_size(&changes))
		error = commit(tuner, &saved, &changes);
	saved_close(&saved);
	if (!error)
		report_changes(tuner, &changes, "set");
	hash_map_clear(&changes, NULL);
	return error;
}

static void forget_sets(struct tuner *tuner)
{
	hash_map_for_each(struct scanned_process, member, &tuner->scan.members) {
		member->cursor = (struct fd_cursor){ 0 };
		hash_map_clear(&member->known_fds, NULL);
	}
}

static bool anything_runs(struct tuner *tuner)
{
	if (tuner->request->command)
		return command_reap(&tuner->command);
	hash_map_for_each(struct scanned_process, member, &tuner->scan.members)
		if (member->in_tree && identity_lives(member->identity))
			return true;
	return !tuner->request->scope.pid_count;
}

int follow(struct tuner *tuner, const sigset_t *stop_signals)
{
	int64_t due_ns = clock_ns(CLOCK_MONOTONIC), resting = 0;
	bool tunable = sets_are_tunable();
	sigset_t signals = *stop_signals;
	int error = 0;

	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* If it were ignored, the kernel would discard the command's exit status. */
	signal(SIGCHLD, SIG_DFL);
	if (tuner->request->command)
		error = command_start(&tuner->command, tuner->request->command,
				      tuner->request->json);
	while (!error && anything_runs(tuner)) {
		int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		struct timespec wait;
		int caught;

		/* Whatever goes wrong in a round, the server is best left running. */
		if (now_ns >= due_ns) {
			due_ns = now_ns + ROUND_NS;
			if (!process_scan_refresh(&tuner->scan) && tunable && --resting < 0 &&
			    tune_newcomers(tuner)) {
				forget_sets(tuner);
				resting = ROUNDS_AFTER_FAILURE;
			}
			now_ns = clock_ns(CLOCK_MONOTONIC);
		}
		wait = timespec_of(due_ns > now_ns ? due_ns - now_ns : 0);
		caught = sigtimedwait(&signals, NULL, &wait);
		if (caught > 0 && caught != SIGCHLD) {
			tuner->interrupted = true;
			break;
		}
	}
	return error;
}
