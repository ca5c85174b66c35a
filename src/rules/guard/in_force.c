// SPDX-License-Identifier: GPL-2.0-only
/* A guard fails silently: nothing shows that it is gone until the accident that it was to prevent.
 */
#include <stdlib.h>
#include <string.h>

#include "record/types/guard.h"
#include "rules/rule.h"
#include "util/text.h"
#include "util/units.h"

struct guard_in_force_state {
	const struct rule_instance *instance;
	struct guard_state *latest;
	struct guard_state *lapse;  /* the latest in which the policy was not enforced */
	struct guard_state *unread; /* the latest that could not be read */
	int64_t began_ns, lapse_ended_ns, denials;
	bool sees_guard;
};

static const struct guard_state no_guard = { .record.type = &guard_state_type, .mode = GUARD_OFF };

static const struct guard_lists *wanted_by(const struct guard_in_force_state *state)
{
	return &state->instance->policy->guard;
}

/* Whether the first list allows someone that the second does not. */
static bool allows_more(const char *list, const char *other)
{
	bool more = other && !list;

	for (char *name; other && (name = next_caller(&list)); free(name))
		more |= !list_has(other, ",", name);
	return more;
}

/* GUARD_ACTIONS if there is none. */
static enum guard_action first_looser(const struct guard_lists *lists,
				      const struct guard_lists *than)
{
	enum guard_action action = 0;

	while (action < GUARD_ACTIONS &&
	       !allows_more(lists->callers[action], than->callers[action]))
		action++;
	return action;
}

static bool is_unread(const struct guard_state *guard)
{
	return same_text(guard->fault, "unreadable");
}

static bool is_lapse(const struct guard_in_force_state *state, const struct guard_state *guard)
{
	if (is_unread(guard))
		return false;
	return guard->fault || (guards_anything(wanted_by(state)) &&
				(!same_text(guard->mode, GUARD_ENFORCE) ||
				 first_looser(&guard->lists, wanted_by(state)) != GUARD_ACTIONS));
}

static void observe(void *context, const struct record *record)
{
	const struct guard_state *guard = RECORD_AS(guard_state, record);
	const struct header *header = RECORD_AS(header, record);
	struct guard_in_force_state *state = context;

	if (header) {
		state->began_ns = record->time_ns;
		state->sees_guard = header->sees_guard.value;
	}
	if (record->type == &guard_denial_type)
		state->denials++;
	if (!guard)
		return;
	if (!state->latest && guard->since_ns.value > state->began_ns &&
	    is_lapse(state, &no_guard)) {
		record_keep(&state->lapse, &no_guard.record);
		state->lapse_ended_ns = guard->since_ns.value;
	} else if (state->latest && is_lapse(state, state->latest)) {
		state->lapse_ended_ns = record->time_ns;
	}
	if (is_lapse(state, guard))
		record_keep(&state->lapse, record);
	if (is_unread(guard))
		record_keep(&state->unread, record);
	record_keep(&state->latest, record);
}

/* A clause, or "" if the guard is the policy's and works. */
static struct text512 flaw_of(const struct guard_in_force_state *state,
			      const struct guard_state *guard)
{
	const struct guard_lists *wanted = wanted_by(state);
	enum guard_action action = first_looser(&guard->lists, wanted);

	if (guard->fault)
		return guard_fault_story(guard);
	if (!guards_anything(wanted))
		return (struct text512){ "" };
	if (same_text(guard->mode, GUARD_OFF))
		return format_text("no guard is loaded");
	if (!same_text(guard->mode, GUARD_ENFORCE))
		return format_text("the loaded guard only audits");
	if (action == GUARD_ACTIONS)
		action = first_looser(wanted, &guard->lists);
	if (action == GUARD_ACTIONS)
		return (struct text512){ "" };
	return format_text("the loaded guard says that %.220s, and the policy says that %.220s",
			   show_permission(&guard->lists, action).text,
			   show_permission(wanted, action).text);
}

static struct finding *find(struct evaluation *evaluation, enum result result,
			    const struct guard_state *guard)
{
	struct finding *finding = add_finding(evaluation, result, "guard");

	add_evidence_text(finding, "mode", guard->mode);
	add_evidence_text(finding, "fault", guard->fault);
	return finding;
}

static void fail_now(const struct guard_in_force_state *state, struct evaluation *evaluation,
		     const struct guard_state *guard)
{
	struct finding *finding = find(evaluation, RESULT_FAIL, guard);

	append(&finding->reason, "The guard is not in force: %s.", flaw_of(state, guard).text);
	if (guard->fault)
		append(&finding->remedy, "%s", guard_fault_remedy(guard));
	else
		append(&finding->remedy,
		       "Run slowpath guard --policy %s, which says why if this kernel cannot enforce it.",
		       state->instance->policy->path);
}

static void fail_for_lapse(const struct guard_in_force_state *state, struct evaluation *evaluation)
{
	struct finding *finding = find(evaluation, RESULT_FAIL, state->lapse);
	int64_t ago_ns = subtract_clamped(evaluation_end_ns(evaluation), state->lapse_ended_ns);

	append(&finding->reason,
	       "The guard works now, but had a lapse that ended %s before the run did. The flaw then was this: %s.",
	       show_elapsed(ago_ns).text, flaw_of(state, state->lapse).text);
	append(&finding->remedy,
	       "See who lifted or changed it, and whether the clock was changed meanwhile.");
}

static void pass(const struct guard_in_force_state *state, struct evaluation *evaluation,
		 const struct guard_state *guard)
{
	int64_t changes = evaluation_lost(evaluation, "guard.state");
	int64_t denials = add_clamped(state->denials, evaluation_lost(evaluation, "guard.denials"));
	struct finding *finding = find(evaluation, RESULT_PASS, guard);

	append(&finding->reason, "The guard from %s is in force", guard->policy ?: "?");
	if (denials)
		append(&finding->reason, ", and denied %s", show_counted(denials, "call").text);
	append(&finding->reason, ".");
	add_evidence(finding, "denials", NUM(denials));
	if (changes) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But it was changed more often than slowpath could follow.");
		append(&finding->remedy, "Run again while the guard is left alone.");
	}
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	const struct guard_in_force_state *state = context;
	const struct guard_state *guard = state->latest ?: &no_guard;
	struct finding *finding;

	/* A host that has no guard, and was asked for none, hears nothing of it. */
	if (!guards_anything(wanted_by(state)) && same_text(guard->mode, GUARD_OFF))
		return;
	if (!state->latest && !state->sees_guard) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "guard");
		append(&finding->reason, "The slowpath that watched could not look for a guard.");
		append(&finding->remedy,
		       "Run this version on the host itself, or give its container /run/slowpath-guard.");
	} else if (!is_unread(guard) && *flaw_of(state, guard).text) {
		fail_now(state, evaluation, guard);
	} else if (state->lapse) {
		fail_for_lapse(state, evaluation);
	} else if (state->unread) {
		finding = find(evaluation, RESULT_UNKNOWN, state->unread);
		append(&finding->reason, "A guard may be loaded, but %s.",
		       guard_fault_story(state->unread).text);
		append(&finding->remedy, "%s", guard_fault_remedy(state->unread));
	} else if (same_text(guard->mode, GUARD_ENFORCE)) {
		pass(state, evaluation, guard);
	} else {
		append(&find(evaluation, RESULT_SKIP, guard)->reason,
		       "The guard only audits, and no policy was given that asks for more.");
	}
}

static void release(void *context)
{
	struct guard_in_force_state *state = context;

	record_free(state->latest);
	record_free(state->lapse);
	record_free(state->unread);
}

const struct rule guard_in_force_rule = {
	.name = "guard-in-force",
	.help = "the policy's guard is loaded, enforces, and works",
	.on_request = true,
	INSTANCE_IN(struct guard_in_force_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};

/* doctor judges a guard that it finds, with or without a policy. */
const struct rule guard_state_rule = {
	.name = "guard-in-force",
	.help = "a loaded guard works, and is that of --policy",
	INSTANCE_IN(struct guard_in_force_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
