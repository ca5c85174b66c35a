// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "commands/tune/queues.h"
#include "commands/tune/tuner.h"

static bool names_nothing(const struct tuner *tuner)
{
	return !tuner->request->tunings->interface &&
	       !job_names_processes(tuner, hash_map_next(&tuner->jobs, NULL));
}

/* Each change is made to run from the value that an undo would restore to the present one. */
static int add_saved(const struct tuner *tuner, struct hash_map *changes)
{
	struct saved saved;
	int error = saved_open(&saved, SAVED_IF_READABLE);

	hash_map_for_each(struct entry, entry, &saved.entries) {
		struct target target = entry->target;
		struct values now;

		if (!error && names_nothing(tuner) && !target_read(&target, &now))
			change_for(changes, &target, now);
	}
	hash_map_for_each(struct setting_change, change, changes) {
		const struct entry *entry = saved_find(&saved, &change->target, false);

		if (entry || (entry = saved_find(&saved, &change->target, true)))
			change->from = entry->old;
	}
	saved_close(&saved);
	return error;
}

static int show(struct tuner *tuner)
{
	const struct job *job = hash_map_next(&tuner->jobs, NULL);
	struct hash_map changes = { 0 };
	int error = names_nothing(tuner) ? queues_find_all(&changes) : plan_all(tuner, &changes);

	if (!error)
		error = add_saved(tuner, &changes);
	if (!error) {
		report_changes(tuner, &changes, "shown");
		if (job_names_processes(tuner, job) && !job->sets)
			report_note(tuner, sets_are_tunable()
						   ? "There is no epoll set in those processes."
						   : "This kernel's epoll sets have no settings.");
		else if (!hash_map_size(&changes))
			report_note(tuner, "No interface here is up and has a NAPI instance.");
		if (*count_changes(&changes).text)
			report_note(tuner, "slowpath tune --undo restores the earlier values.");
	}
	hash_map_clear(&changes, NULL);
	return error;
}

static void conclude(const struct tuner *tuner, const struct hash_map *changes)
{
	const struct tune_request *request = tuner->request;
	struct text512 count = count_changes(changes);

	report_changes(tuner, changes, request->dry_run ? "planned" : "set");
	if (request->dry_run)
		report_note(tuner, "Would change %s%s.", *count.text ? count.text : "nothing",
			    tuner->holder.pid ? ", and then each epoll set that appears" : "");
	else if (!tuner->holder.pid && *count.text)
		report_note(tuner, "Changed %s. slowpath tune --undo restores the old values.",
			    count.text);
	else if (!tuner->holder.pid)
		report_note(tuner, "Nothing needed to change.");
	hash_map_for_each(struct job, job, &tuner->jobs) {
		const struct tuning *tuning = job->tuning;

		if (tuning_value(tuning, TUNE_PREFER_BUSY_POLL).value &&
		    !job_names_processes(tuner, job))
			log_warning(
				"no process was named for %s, so only a server that sets prefer_busy_poll itself will poll it; for another, add --pid or --comm",
				tuning->interface);
	}
	warn_of_neighbours(tuner, changes);
}

static int apply(struct tuner *tuner)
{
	struct hash_map changes = { 0 };
	struct saved saved;
	/* Values are read under the lock, or another tune's could be saved as the originals. */
	int error = saved_open(&saved, tuner->request->dry_run ? SAVED_IF_READABLE : SAVED_CREATE);

	if (!error)
		error = plan_all(tuner, &changes);
	if (!error)
		error = commit(tuner, &saved, &changes);
	saved_close(&saved);
	if (!error)
		conclude(tuner, &changes);
	hash_map_clear(&changes, NULL);
	return error;
}

static int stay(struct tuner *tuner, const sigset_t *stop_signals)
{
	int error = follow(tuner, stop_signals), undo_error = undo(tuner);
	struct num status;

	if (tuner->command.pid)
		command_stop(&tuner->command);
	if (error || undo_error)
		return error ? error : undo_error;
	status = tuner->command.exit_status;
	return tuner->interrupted && status.value == 128 + SIGTERM ? 0 : (int)status.value;
}

/* Held back, these cannot come between saving and changing, nor cut an undo short. */
static sigset_t block_stop_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGQUIT);
	/* nohup asks for the run to outlive its terminal. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

static int run(struct tuner *tuner)
{
	const struct tune_request *request = tuner->request;
	int error = process_scan_refresh(&tuner->scan);
	sigset_t stop_signals;

	if (error || request->show)
		return error ? error : show(tuner);
	stop_signals = block_stop_signals();
	if (request->undo)
		return undo(tuner);
	if (request->command || request->follow)
		tuner->holder = own_identity();
	error = apply(tuner);
	return error || request->dry_run || !tuner->holder.pid ? error : stay(tuner, &stop_signals);
}

int run_tune(const struct tune_request *request)
{
	struct tuner tuner = {
		.request = request,
		.scan = { &request->scope, &tuner.command },
	};
	int result, output_error;

	scan_prepare_for(&tuner.scan, &request->scope);
	for (size_t i = 0; i < request->tuning_count; i++) {
		struct job *job = hash_map_append(&tuner.jobs, sizeof(*job));

		job->tuning = &request->tunings[i];
		scan_prepare_for(&tuner.scan, &job->tuning->processes);
	}
	report_start(&tuner);
	result = run(&tuner);
	output_error = report_end(&tuner);
	scan_release(&tuner.scan);
	hash_map_clear(&tuner.jobs, NULL);
	return result || output_error == -EPIPE ? result : output_error;
}
