// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's promises about IRQ suspension. */
#include "rules/promise.h"
#include "util/text.h"
#include "util/units.h"

/* Strays happen on a healthy kernel; a fault shows most of the time. */
#define MIN_BREACHES 3
/* Past this many, queues count only towards the host's sums. */
#define MAX_QUEUES 4096

struct promise_count {
	int64_t kept, broken;
	struct text64 queue;
};

struct suspension_promise_state {
	struct promise promise;
	int64_t breaches;
	struct text512 where;
	struct hash_map queues; /* of struct promise_count, by NAPI id */
};

static void tally(struct suspension_promise_state *state, const struct napi_promises *seen,
		  struct num kept, struct num broken)
{
	const int64_t *id = &seen->queue.napi_id.value;
	struct promise_count *queue;

	state->promise.times_kept = add_clamped(state->promise.times_kept, kept.value);
	state->breaches = add_clamped(state->breaches, broken.value);
	if (broken.value)
		state->where = queue_name(&seen->queue);
	if (hash_map_size(&state->queues) == MAX_QUEUES &&
	    !hash_map_find(&state->queues, id, sizeof(*id)))
		return;
	queue = hash_map_get(&state->queues, id, sizeof(*id), sizeof(*queue), NULL);
	*queue = (struct promise_count){ add_clamped(queue->kept, kept.value),
					 add_clamped(queue->broken, broken.value),
					 short_name(queue_name(&seen->queue).text) };
}

static bool saw_all(const struct evaluation *evaluation, const char *signal)
{
	return !evaluation_lost(evaluation, signal) &&
	       !same_text(evaluation_signal(evaluation, signal), SIGNAL_MISSING);
}

static void note_breaches(char **sentence, const char *where, const char *breach,
			  struct promise_count tally)
{
	note_once(sentence, "On %s, %s %s; the promise was kept in %s of the cases seen.", where,
		  breach, show_counted(tally.broken, "time").text, show_count(tally.kept).text);
}

/* With so few cases, or so many of them against it, a fault would look no different. */
static bool is_too_little(const struct suspension_promise_state *state,
			  const struct evaluation *evaluation)
{
	const struct promise *promise = &state->promise;

	return !promise->trials_kept && !promise->broken && !promise->unmeasured &&
	       !promise->breach && !promise->doubt &&
	       evaluation_lost(evaluation, "napi.suspension") < promise->times_kept &&
	       (promise->times_kept < MIN_BREACHES || state->breaches > promise->times_kept / 10);
}

static void evaluate(struct suspension_promise_state *state, struct evaluation *evaluation,
		     const char *breach)
{
	struct promise *promise = &state->promise;
	struct finding *finding;

	/* A poll that went unseen looks like one that never came. */
	bool sure = state->breaches > promise->times_kept &&
		    saw_all(evaluation, "napi.suspension") && saw_all(evaluation, "napi.polls");

	if (state->breaches >= MIN_BREACHES && state->breaches > promise->times_kept / 10)
		note_breaches(sure ? &promise->breach : &promise->doubt, state->where.text, breach,
			      (struct promise_count){ promise->times_kept, state->breaches });
	/*
	 * A fault that shows only with one queue's settings would drown in the others' cases.
	 */
	hash_map_for_each(struct promise_count, queue, &state->queues)
		if (queue->broken >= MIN_BREACHES && queue->broken > queue->kept)
			note_breaches(&promise->doubt, queue->queue.text, breach, *queue);
	if (!is_too_little(state, evaluation)) {
		promise_evaluate_lossy(promise, evaluation, "napi.suspension");
		return;
	}
	finding = add_finding(evaluation, RESULT_SKIP, "kernel");
	append(&finding->reason,
	       "The promise was tested only %s, which is too few to judge; slowpath verify tests it directly.",
	       show_counted(add_clamped(promise->times_kept, state->breaches), "time").text);
	add_evidence(finding, "sightings", NUM(promise->times_kept));
}

static void release(void *context)
{
	struct suspension_promise_state *state = context;

	hash_map_clear(&state->queues, NULL);
	promise_release(&state->promise);
}

static void observe_holds(void *state, const struct record *record)
{
	const struct napi_promises *seen = RECORD_AS(napi_promises, record);

	promise_observe(state, suspension_holds_rule.name, record);
	if (seen)
		tally(state, seen, seen->holds_kept, seen->holds_broken);
}

static void check_holds(void *state, struct evaluation *evaluation)
{
	evaluate(state, evaluation, "the deferral timer cut a suspension short");
}

static void observe_resumes(void *state, const struct record *record)
{
	const struct napi_promises *seen = RECORD_AS(napi_promises, record);

	promise_observe(state, suspension_resumes_rule.name, record);
	if (seen)
		tally(state, seen, seen->resumes_prompt, seen->resumes_late);
}

static void check_resumes(void *state, struct evaluation *evaluation)
{
	evaluate(state, evaluation, "a resumed queue waited for its timer");
}

static void observe_bounded(void *context, const struct record *record)
{
	const struct napi_promises *seen = RECORD_AS(napi_promises, record);
	struct suspension_promise_state *state = context;

	promise_observe(&state->promise, suspension_bounded_rule.name, record);
	if (!seen)
		return;
	tally(state, seen, seen->timers_bounded, seen->timers_overlong);
	if (seen->timeouts_delayed.value)
		note_once(
			&state->promise.doubt,
			"On %s, the safety timer fired over 500 ms after it was due, which a starved CPU can cause.",
			queue_name(&seen->queue).text);
}

static void check_bounded(void *state, struct evaluation *evaluation)
{
	evaluate(state, evaluation, "the safety timer was set past the timeout");
}

const struct rule suspension_holds_rule = {
	.name = "suspension-holds",
	.help = "a suspended queue holds its packets until the application polls",
	.is_promise = true,
	.selectors = BY_QUEUE,
	.state_size = sizeof(struct suspension_promise_state),
	.observe = observe_holds,
	.evaluate = check_holds,
	.release = release,
};

const struct rule suspension_resumes_rule = {
	.name = "suspension-resumes",
	.help = "the queue is polled after the application goes idle or closes its epoll set",
	.is_promise = true,
	.selectors = BY_QUEUE,
	.state_size = sizeof(struct suspension_promise_state),
	.observe = observe_resumes,
	.evaluate = check_resumes,
	.release = release,
};

const struct rule suspension_bounded_rule = {
	.name = "suspension-bounded",
	.help = "the safety timer ends a suspension within the timeout",
	.is_promise = true,
	.selectors = BY_QUEUE,
	.state_size = sizeof(struct suspension_promise_state),
	.observe = observe_bounded,
	.evaluate = check_bounded,
	.release = release,
};
