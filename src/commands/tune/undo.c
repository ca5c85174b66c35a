// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "commands/tune/queues.h"
#include "commands/tune/tuner.h"

/* An entry to restore, and the change that does it. */
struct step {
	struct entry *entry;
	const struct setting_change *change;
	int error;
};

static bool on_device(const struct job *job, const struct target *target)
{
	/*
	 * One that is gone, or in a namespace that the command line does not reach, goes by name.
	 */
	return job->device.ifindex ? same_device(&job->device, &target->device)
				   : same_text(job->tuning->interface, target->device.name);
}

static bool names_set(const struct tuner *tuner, const struct job *job, const struct target *set)
{
	const struct scanned_process *member = scan_find(&tuner->scan, set->process.pid);
	const struct scope *scope = &tuner->request->scope;

	for (size_t i = 0; i < scope->pid_count; i++)
		if (scope->pids[i] == set->process.pid)
			return true;
	return member && job_covers(tuner, job, member);
}

static bool job_selects(const struct tuner *tuner, const struct job *job,
			const struct target *target)
{
	struct num queue = job->tuning->queue, napi_id = tuner->request->napi_id;
	bool processes = job_names_processes(tuner, job);

	if (processes && target->kind == TARGET_SET)
		return names_set(tuner, job, target);
	if (!job->tuning->interface)
		return !processes;
	if (target->kind == TARGET_SET)
		return on_device(job, target) && !queue.known && !napi_id.known;
	return on_device(job, target) &&
	       (!queue.known || queue.value == target->queue ||
		(job->instance.known && job->instance.value == target->napi_id)) &&
	       (!napi_id.known || napi_id.value == target->napi_id);
}

static bool is_selected(const struct tuner *tuner, const struct entry *entry)
{
	if (tuner->holder.pid)
		return same_identity(&entry->holder, &tuner->holder);
	hash_map_for_each(struct job, job, &tuner->jobs)
		if (job_selects(tuner, job, &entry->target))
			return true;
	return false;
}

static void plan_step(struct step *step, struct hash_map *changes)
{
	const struct entry *entry = step->entry;
	struct target target = entry->target;
	struct setting_change *change;
	struct values now;

	step->error = target_read(&target, &now);
	if (step->error)
		return;
	change = change_for(changes, &target, now);
	step->change = change;
	/* Sets have no identity, so other values may mean another set at the same number. */
	if (target.kind != TARGET_SET || entry_accounts_for(entry, change->to))
		change->to = entry->old;
	else if (!same_values(change->to, entry->old))
		log_warning("%s was changed after it was tuned, so it keeps its current values",
			    target_name(&target).text);
}

static int by_key(const void *a, const void *b)
{
	struct target_key keys[] = { target_key(a), target_key(b) };

	for (size_t i = 0; i < ARRAY_SIZE(keys[0].parts); i++)
		if (keys[0].parts[i] != keys[1].parts[i])
			return keys[0].parts[i] < keys[1].parts[i] ? -1 : 1;
	return 0;
}

static void conclude(const struct tuner *tuner, const struct hash_map *changes, size_t gone,
		     size_t left)
{
	struct text512 count = count_changes(changes);
	bool dry_run = tuner->request->dry_run;

	report_changes(tuner, changes, dry_run ? "planned" : "restored");
	if (*count.text)
		report_note(tuner, dry_run ? "Would restore %s." : "Restored %s.", count.text);
	if (tuner->holder.pid)
		return;
	if (!*count.text)
		report_note(tuner, "Nothing was restored.");
	if (gone)
		report_note(tuner, "%s belonged to a process, epoll set or queue that is gone.",
			    show_counted((int64_t)gone, "saved setting").text);
	if (left)
		report_note(tuner, "%s remain%s; slowpath tune shows what they are.",
			    show_counted((int64_t)left, "saved setting").text,
			    left == 1 ? "s" : "");
}

static int restore(const struct tuner *tuner, struct saved *saved, struct step *steps, size_t count)
{
	struct hash_map changes = { 0 };
	int error = 0, store_error = 0;
	size_t gone = 0;

	/* Newest first, so that where a target has two entries the older has the last word. */
	for (size_t i = count; i--;)
		plan_step(&steps[i], &changes);
	hash_map_sort(&changes, by_key);
	if (!tuner->request->dry_run)
		write_changes(&changes, false);
	for (struct step *step = steps; step < steps + count; step++) {
		int result = step->change ? step->change->error : step->error;

		gone += result == -ENODEV;
		if (result && result != -ENODEV)
			error = result;
		else
			hash_map_remove(&saved->entries, step->entry);
	}
	hash_map_for_each(struct setting_change, change, &changes)
		if (change->error)
			hash_map_remove(&changes, change);
	if (count && !tuner->request->dry_run)
		store_error = saved_store(saved);
	conclude(tuner, &changes, gone, hash_map_size(&saved->entries));
	if (error)
		log_error("not everything was restored; slowpath tune --undo tries the rest again");
	hash_map_clear(&changes, NULL);
	return error ? error : store_error;
}

int undo(struct tuner *tuner)
{
	struct step *steps;
	struct saved saved;
	size_t count = 0;
	int error = saved_open(&saved, SAVED_IF_PRESENT);

	hash_map_for_each(struct job, job, &tuner->jobs) {
		if (error || tuner->holder.pid || !job->tuning->interface)
			continue;
		error = job_find_device(tuner, job);
		if (!error && job->tuning->queue.known)
			job->instance = queue_instance(&job->device, job->tuning->queue.value);
		error = error == -ENODEV ? 0 : error;
	}
	steps = xalloc(hash_map_size(&saved.entries) * sizeof(*steps));
	hash_map_for_each(struct entry, entry, &saved.entries) {
		int64_t holder;

		if (error || !is_selected(tuner, entry))
			continue;
		holder = other_holder(tuner, saved_find(&saved, &entry->target, true));
		if (holder)
			error = fail(
				EBUSY,
				"%s is held by a slowpath tune that is still running (pid %" PRId64
				"), which undoes its own changes when it is stopped",
				target_name(&entry->target).text, holder);
		steps[count++].entry = entry;
	}
	if (!error)
		error = restore(tuner, &saved, steps, count);
	free(steps);
	saved_close(&saved);
	return error;
}
