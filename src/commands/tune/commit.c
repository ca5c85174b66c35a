// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <time.h>

#include "commands/tune/tuner.h"

#define LONGEST_PAUSE_NS (100 * NSEC_PER_MSEC)

/* The change was not tried. */
#define UNTRIED (-ECANCELED)

static int write_change(struct setting_change *change)
{
	change->error = same_values(change->from, change->to)
				? 0
				: target_write(&change->target, change->to);
	return change->error == -ENODEV ? 0 : change->error;
}

/*
 * Queues go first. If a server stopped polling in mid-suspension, its queue would wait out the
 * whole safety timer; given a moment with the timeout at 0, its next poll replaces that timer.
 */
int write_changes(struct hash_map *changes, bool stop_at_error)
{
	int64_t pause_ns = 0;
	int first_error = 0;

	hash_map_for_each(struct setting_change, change, changes)
		change->error = UNTRIED;
	for (int sets = 0; sets <= 1; sets++) {
		hash_map_for_each(struct setting_change, change, changes) {
			int64_t ended_ns = change->from.of[TUNE_IRQ_SUSPEND_TIMEOUT];
			int error;

			if ((change->target.kind == TARGET_SET) != sets)
				continue;
			if (sets && pause_ns) {
				nanosleep(&(struct timespec){ 0, pause_ns }, NULL);
				pause_ns = 0;
			}
			error = write_change(change);
			if (error && stop_at_error)
				return error;
			first_error = first_error ? first_error : error;
			if (!sets && !change->to.of[TUNE_IRQ_SUSPEND_TIMEOUT] &&
			    ended_ns > pause_ns)
				pause_ns =
					ended_ns < LONGEST_PAUSE_NS ? ended_ns : LONGEST_PAUSE_NS;
		}
	}
	return first_error;
}

static bool is_ours(const struct tuner *tuner, const struct entry *entry)
{
	return tuner->holder.pid && same_identity(&entry->holder, &tuner->holder);
}

int64_t other_holder(const struct tuner *tuner, const struct entry *entry)
{
	return entry && !is_ours(tuner, entry) && identity_lives(entry->holder) ? entry->holder.pid
										: 0;
}

/*
 * A set that came tuned through fork() has its parent's old values. Where the parent has ended,
 * as a daemon's has, only the descriptor's number is left to go by.
 */
static const struct entry *forebear(const struct tuner *tuner, const struct saved *saved,
				    const struct setting_change *change)
{
	if (change->target.kind != TARGET_SET || same_values(change->from, (struct values){ 0 }))
		return NULL;
	hash_map_for_each(struct entry, entry, &saved->entries) {
		struct num same;

		if (entry->target.kind != TARGET_SET || !entry_accounts_for(entry, change->from) ||
		    (tuner->holder.pid && !is_ours(tuner, entry)))
			continue;
		same = same_set(&entry->target, &change->target);
		if (same.known ? same.value
			       : tuner->holder.pid && entry->target.fd == change->target.fd)
			return entry;
	}
	return NULL;
}

static void note(const struct tuner *tuner, struct saved *saved,
		 const struct setting_change *change)
{
	struct entry *entry = saved_find(saved, &change->target, true);

	/* A tune that stays goes back to what it found, so it leaves an earlier tune's entry be. */
	if (!entry && !tuner->holder.pid)
		entry = saved_find(saved, &change->target, false);
	if (!entry) {
		const struct entry *parent = forebear(tuner, saved, change);

		entry = saved_add(saved,
				  &(struct entry){ .target = change->target,
						   .old = parent ? parent->old : change->from,
						   .holder = tuner->holder });
	} else if (change->target.kind == TARGET_SET && !entry_accounts_for(entry, change->from)) {
		/*
		 * The program has put another set at this number, or has chosen values of its own.
		 */
		entry->old = change->from;
	}
	if (change->target.kind == TARGET_SET && change->target.device.ifindex)
		entry->target.device = change->target.device;
	entry->from = change->from;
	entry->to = change->to;
	/* This also takes over from a tune that was killed. */
	if (tuner->holder.pid)
		entry->holder = tuner->holder;
}

static int note_all(const struct tuner *tuner, struct saved *saved, const struct hash_map *changes)
{
	hash_map_for_each(struct setting_change, change, changes) {
		int64_t holder;

		if (!tuner->holder.pid && same_values(change->from, change->to))
			continue;
		/* A held queue can be adjusted, but a held set would be changed back. */
		holder = other_holder(tuner, saved_find(saved, &change->target, true));
		if (holder && (tuner->holder.pid || change->target.kind == TARGET_SET))
			return fail(EBUSY,
				    "%s is held by another slowpath tune (pid %" PRId64
				    "); stop that one first",
				    target_name(&change->target).text, holder);
		note(tuner, saved, change);
	}
	hash_map_for_each(struct entry, entry, &saved->entries)
		if (entry->target.kind == TARGET_SET && !identity_lives(entry->target.process))
			hash_map_remove(&saved->entries, entry);
	return 0;
}

/* Reads first, since a write that failed may have done a part of its work. */
static void roll_back(const struct saved *saved, const struct hash_map *changes)
{
	struct hash_map reversed = { 0 };
	struct text512 count;
	int error = 0;

	hash_map_for_each(struct setting_change, change, changes) {
		struct target target = change->target;
		struct values now;
		int read_error = change->error == UNTRIED ? -ENODEV : target_read(&target, &now);

		if (!read_error)
			change_for(&reversed, &target, now)->to = change->from;
		else if (read_error != -ENODEV)
			error = read_error;
	}
	count = count_changes(&reversed);
	if (write_changes(&reversed, false) || error)
		log_error("not everything could be put back; slowpath tune --undo tries again");
	else if (!saved_revert(saved) && *count.text)
		log_error("rolled back %s, so nothing has changed", count.text);
	hash_map_clear(&reversed, NULL);
}

int commit(const struct tuner *tuner, struct saved *saved, struct hash_map *changes)
{
	int error = note_all(tuner, saved, changes);

	if (error || tuner->request->dry_run || (error = saved_store(saved)))
		return error;
	error = write_changes(changes, true);
	hash_map_for_each(struct setting_change, change, changes) {
		if (change->error != -ENODEV)
			continue;
		if (change->target.kind == TARGET_SET)
			hash_map_remove(changes, change);
		else if (!error)
			error = fail(ENODEV, "%s has just gone", target_name(&change->target).text);
	}
	if (error)
		roll_back(saved, changes);
	return error;
}
