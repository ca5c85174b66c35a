// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/window.h"

#include <stdlib.h>

#include "record/json.h"
#include "rules/engine.h"
#include "util/units.h"
#include "views/verdicts.h"

#define MAX_VERDICT_BYTES (1 << 20)

/* A host in trouble can have thousands of workloads fail at once. */
#define MAX_LINES_PER_JUDGEMENT 20

/* A verdict that fails or is unknown, by its key. */
struct trouble {
	char *key;
	const struct standing *standing;
	enum result result;
	int64_t judgement; /* the latest that it was in */
};

struct judgement {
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

static bool may_log(struct judgement *judgement)
{
	return ++judgement->changes <= MAX_LINES_PER_JUDGEMENT;
}

/* Each key apart, so that a workload which always fails does not hide the next. */
static bool begins_to_fail(struct judgement *judgement, const struct verdict *verdict,
			   const struct standing *standing)
{
	struct window *window = judgement->window;
	enum result result = result_of(verdict);
	struct trouble *trouble;
	bool fresh, changed;

	if (result > RESULT_UNKNOWN)
		return false;
	trouble = table_get_named(&window->troubles, sizeof(*trouble), &fresh, "%s", verdict->key);
	changed = fresh || trouble->result != result;
	*trouble = (struct trouble){ fresh ? xstrdup(verdict->key) : trouble->key, standing, result,
				     window->judgements };
	if (changed && may_log(judgement))
		log_warning("%s %s for %s: %s%s%s", verdict->rule,
			    result == RESULT_FAIL ? "fails" : "is unknown",
			    verdict_subject(verdict).text, verdict->reason,
			    verdict->remedy ? " Fix: " : "",
			    verdict->remedy ? verdict->remedy : "");
	return changed && result == RESULT_FAIL;
}

static void free_trouble(void *trouble)
{
	free(((struct trouble *)trouble)->key);
}

/* Between pass and skip a rule moves with the traffic, which is no news. */
static void end_past_troubles(struct judgement *judgement)
{
	static const char *const states[RESULTS] = { "still fails", "is unknown", "passes",
						     "has nothing to judge" };
	struct window *window = judgement->window;

	table_for_each(struct trouble, trouble, &window->troubles) {
		const struct standing *standing = trouble->standing;

		if (trouble->judgement == window->judgements)
			continue;
		if (standing->judgement == window->judgements && may_log(judgement))
			log_notice("%s %s: \"%s\" %s", standing->rule, states[standing->result],
				   trouble->key,
				   trouble->result == RESULT_FAIL ? "has stopped failing"
								  : "is no longer unknown");
		free_trouble(trouble);
		table_remove(&window->troubles, trouble);
	}
}

/* The worst verdicts come first. */
static void note_verdict(struct judgement *judgement, const struct verdict *verdict)
{
	const char *severity = verdict->severity ? "warning" : "error";
	struct window *window = judgement->window;
	bool fresh;
	struct standing *standing = table_get_named(&window->standings, sizeof(*standing), &fresh,
						    "%s %s", verdict->rule, severity);

	if (fresh)
		*standing = (struct standing){ xstrdup(verdict->rule), severity };
	if (standing->judgement != window->judgements)
		standing->result = result_of(verdict);
	standing->judgement = window->judgements;
	if (!history_span_ns(&window->history) || !begins_to_fail(judgement, verdict, standing))
		return;
	standing->failures++;
	if (!judgement->began_to_fail)
		judgement->began_to_fail = standing->rule;
}

static int take(struct sink *sink, const struct record *record)
{
	struct judgement *judgement = container_of(sink, struct judgement, sink);
	struct window *window = judgement->window;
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
	note_verdict(judgement, &verdict);
	if (window->verdicts.size < MAX_VERDICT_BYTES)
		pack_record(&window->verdicts, &verdict.record);
	return 0;
}

static void free_standing(void *standing)
{
	free(((struct standing *)standing)->rule);
}

const char *window_judge(struct window *window)
{
	struct judgement judgement = { .sink.take = take, .window = window };

	window->judgements++;
	window->verdicts.size = 0;
	window_replay(window, &judgement.sink);
	end_past_troubles(&judgement);
	if (judgement.changes > MAX_LINES_PER_JUDGEMENT)
		log_warning("%s more verdicts changed; /verdicts has them",
			    show_count(judgement.changes - MAX_LINES_PER_JUDGEMENT).text);
	/* A new policy has turned these off. */
	table_for_each(struct standing, standing, &window->standings) {
		if (standing->judgement == window->judgements)
			continue;
		free_standing(standing);
		table_remove(&window->standings, standing);
	}
	return judgement.began_to_fail;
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
	table_clear(&window->standings, free_standing);
	table_clear(&window->troubles, free_trouble);
	free(window->verdicts.bytes);
}
