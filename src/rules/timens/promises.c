// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's promises about time namespaces. */
#include <inttypes.h>

#include "record/types/timens.h"
#include "rules/promise.h"
#include "util/hash_map.h"
#include "util/units.h"

#define MAX_ENTRANTS 65536

/* An offset that was merely read from the namespace says nothing of what the kernel did. */
static void observe_applied(void *context, const struct record *record)
{
	const struct timens_applied *applied = RECORD_AS(timens_applied, record);
	struct promise *promise = context;

	promise_observe(promise, timens_offset_applied_rule.name, record);
	if (!applied || !applied->observed_ns.known)
		return;
	if (applied->observed_ns.value != applied->offset_ns.value)
		note_once(&promise->breach,
			  "The kernel shifted %s(%s) by %s for %s, whose offset is %s.",
			  applied->operation, applied->clock,
			  show_offset(applied->observed_ns.value).text,
			  process_name(&applied->process).text,
			  show_offset(applied->offset_ns.value).text);
	else if (applied->offset_ns.value)
		promise->times_kept = add_clamped(promise->times_kept, applied->count.value);
}

static void check_applied(void *promise, struct evaluation *evaluation)
{
	promise_evaluate_lossy(promise, evaluation, "timens.reads");
}

const struct rule timens_offset_applied_rule = {
	.name = "timens-offset-applied",
	.help = "a namespace's offsets shift its reads, deadlines and uptime",
	.is_promise = true,
	.selectors = BY_PROCESS,
	.state_size = sizeof(struct promise),
	.observe = observe_applied,
	.evaluate = check_applied,
	.release = promise_release,
};

TRIAL_RULE(timens_vdso_agrees_rule, observe_agreement, "timens-vdso-agrees",
	   "inside a namespace, the vDSO and the system call agree");

struct frozen {
	struct promise promise;
	struct hash_map namespaces; /* of each process seen entering one */
};

/*
 * A namespace's number is reused as soon as it is gone, so an earlier entry by someone proves
 * nothing about a later write. One by the writer itself does.
 */
static void observe_frozen(void *context, const struct record *record)
{
	const struct timens_offsets *write = RECORD_AS(timens_offsets, record);
	const struct timens_enter *entry = RECORD_AS(timens_enter, record);
	const struct process *process = write ? &write->process : entry ? &entry->process : NULL;
	struct frozen *state = context;
	int64_t key[2], *ns;

	promise_observe(&state->promise, timens_offsets_frozen_rule.name, record);
	if (!process)
		return;
	key[0] = process->pid.value;
	key[1] = process->started_ns.value;
	if (entry) {
		if (hash_map_size(&state->namespaces) == MAX_ENTRANTS)
			hash_map_remove(&state->namespaces,
					hash_map_next(&state->namespaces, NULL));
		*(int64_t *)hash_map_get(&state->namespaces, key, sizeof(key), sizeof(*ns), NULL) =
			entry->time.ns.value;
		return;
	}
	ns = hash_map_find(&state->namespaces, key, sizeof(key));
	if (same_text(write->error, "EACCES"))
		state->promise.times_kept++;
	else if (!write->error && same_text(write->cause, "write") && ns &&
		 *ns == write->time.ns.value)
		note_once(&state->promise.breach,
			  "%s changed the offsets of time:[%" PRId64 "] after entering it.",
			  process_name(process).text, *ns);
}

static void check_frozen(void *state, struct evaluation *evaluation)
{
	promise_evaluate_lossy(state, evaluation, "timens.offsets");
}

static void release_frozen(void *state)
{
	hash_map_clear(&((struct frozen *)state)->namespaces, NULL);
	promise_release(state);
}

const struct rule timens_offsets_frozen_rule = {
	.name = "timens-offsets-frozen",
	.help = "offsets cannot change once a task has entered",
	.is_promise = true,
	.selectors = BY_PROCESS,
	.state_size = sizeof(struct frozen),
	.observe = observe_frozen,
	.evaluate = check_frozen,
	.release = release_frozen,
};
