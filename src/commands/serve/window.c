// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/window.h"

#include <stdlib.h>

#include "record/json.h"
#include "rules/engine.h"
#include "util/units.h"
#include "views/verdicts.h"

#define MAX_VERDICT_BYTES (1 << 20)

/* A host in trouble can have thousands of workloads fail at once. */
#define MAX_LINES_PER_EVALUATION 20

/* A verdict that fails or is unknown, by its key. */
struct open_verdict {
	char *key;
	const struct rule_status *status;
	enum result result;
	int64_t evaluation; /* the latest that it was in */
};

struct window_evaluation {
	struct sink sink;
	struct window *window;
	const char *began_to_fail;
	int64_t changes;
};

int window_replay(const struct window *window, struct sink *sink)
{
	struct engine engine;
	int error;

	engine_init(&engine, rules, window->policy, window->probes, sink);
	error = history_replay(&window->history, &engine.sink);
	engine_release(&engine);
	return error;
}

static bool may_log(struct window_evaluation *evaluation)
{
	return ++evaluation->changes <= MAX_LINES_PER_EVALUATION;
}

/* Each key apart, so that a workload which always fails does not hide the next. */
static bool begins_to_fail(struct window_evaluation *evaluation, const struct verdict *verdict,
			   const struct rule_status *status)
{
	struct window *window = evaluation->window;
	enum result result = result_of(verdict);
	struct open_verdict *verdict_state;
	bool fresh, changed;

	if (result > RESULT_UNKNOWN)
		return false;
	verdict_state = hash_map_get_named(&window->open_verdicts, sizeof(*verdict_state), &fresh,
					   "%s", verdict->key);
	changed = fresh || verdict_state->result != result;
	*verdict_state = (struct open_verdict){ fresh ? xstrdup(verdict->key) : verdict_state->key,
						status, result, window->evaluations };
	if (changed && may_log(evaluation))
		log_warning("%s %s for %s: %s%s%s", verdict->rule,
			    result == RESULT_FAIL ? "fails" : "is unknown",
			    verdict_subject(verdict).text, verdict->reason,
			    verdict->remedy ? " Fix: " : "",
			    verdict->remedy ? verdict->remedy : "");
	return changed && result == RESULT_FAIL;
}

static void free_open_verdict(void *verdict_state)
{
	free(((struct open_verdict *)verdict_state)->key);
}

/* Between pass and skip a rule moves with the traffic, which is no news. */
static void close_past_verdicts(struct window_evaluation *evaluation)
{
	static const char *const states[RESULTS] = { "still fails", "is unknown", "passes",
						     "has nothing to judge" };
	struct window *window = evaluation->window;

	hash_map_for_each(struct open_verdict, verdict_state, &window->open_verdicts) {
		const struct rule_status *status = verdict_state->status;

		if (verdict_state->evaluation == window->evaluations)
			continue;
		if (status->evaluation == window->evaluations && may_log(evaluation))
			log_notice("%s %s: \"%s\" %s", status->rule, states[status->result],
				   verdict_state->key,
				   verdict_state->result == RESULT_FAIL ? "has stopped failing"
									: "is no longer unknown");
		free_open_verdict(verdict_state);
		hash_map_remove(&window->open_verdicts, verdict_state);
	}
}

/* The worst verdicts come first. */
static void note_verdict(struct window_evaluation *evaluation, const struct verdict *verdict)
{
	const char *severity = verdict->severity ? "warning" : "error";
	struct window *window = evaluation->window;
	bool fresh;
	struct rule_status *status = hash_map_get_named(&window->statuses, sizeof(*status), &fresh,
							"%s %s", verdict->rule, severity);

	if (fresh)
		*status = (struct rule_status){ xstrdup(verdict->rule), severity };
	if (status->evaluation != window->evaluations)
		status->result = result_of(verdict);
	status->evaluation = window->evaluations;
	if (!history_span_ns(&window->history) || !begins_to_fail(evaluation, verdict, status))
		return;
	status->failures++;
	if (!evaluation->began_to_fail)
		evaluation->began_to_fail = status->rule;
}

static int take(struct sink *sink, const struct record *record)
{
	struct window_evaluation *evaluation = container_of(sink, struct window_evaluation, sink);
	struct window *window = evaluation->window;
	struct verdict verdict;

	if (record->type != &verdict_type)
		return 0;
	verdict = *(const struct verdict *)record;
	if (!history_span_ns(&window->history)) {
		verdict.result = result_names[RESULT_UNKNOWN];
		verdict.reason = "The first interval has not ended yet.";
		verdict.remedy = NULL;
	} else if (window->history.cut && result_of(&verdict) == RESULT_UNKNOWN) {
		verdict.remedy =
			"The history cannot hold the whole window: raise --history-size, or shorten --window.";
	}
	note_verdict(evaluation, &verdict);
	if (window->verdicts.size < MAX_VERDICT_BYTES)
		pack_record(&window->verdicts, &verdict.record);
	return 0;
}

static void free_status(void *status)
{
	free(((struct rule_status *)status)->rule);
}

const char *window_evaluate(struct window *window)
{
	struct window_evaluation evaluation = { .sink.take = take, .window = window };

	window->evaluations++;
	window->verdicts.size = 0;
	window_replay(window, &evaluation.sink);
	close_past_verdicts(&evaluation);
	if (evaluation.changes > MAX_LINES_PER_EVALUATION)
		log_warning("%s more verdicts changed; /verdicts has them",
			    show_count(evaluation.changes - MAX_LINES_PER_EVALUATION).text);
	/* A new policy has turned these off. */
	hash_map_for_each(struct rule_status, status, &window->statuses) {
		if (status->evaluation == window->evaluations)
			continue;
		free_status(status);
		hash_map_remove(&window->statuses, status);
	}
	return evaluation.began_to_fail;
}

static int print_verdict(void *out, struct record *record, size_t size)
{
	record_print_json(out, record);
	return 0;
}

void window_print_verdicts(const struct window *window, FILE *out)
{
	packed_for_each(&window->verdicts, print_verdict, out);
}

void window_release(struct window *window)
{
	history_release(&window->history);
	policy_free(window->policy);
	hash_map_clear(&window->statuses, free_status);
	hash_map_clear(&window->open_verdicts, free_open_verdict);
	free(window->verdicts.bytes);
}
