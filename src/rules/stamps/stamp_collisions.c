// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/stamps.h"
#include "rules/rule.h"
#include "util/text.h"
#include "util/units.h"

enum {
	MAX_COLLISIONS
};

struct stamp_collisions_state {
	const struct rule_instance *instance;
	struct stamp_collision *first;
	struct stamp_unwatched *first_unwatched;
	int64_t collisions, unwatched;
};

static void observe(void *context, const struct record *record)
{
	struct stamp_collisions_state *state = context;

	if (record->type == &stamp_collision_type && !state->collisions++)
		record_keep(&state->first, record);
	if (record->type == &stamp_unwatched_type && !state->unwatched++)
		record_keep(&state->first_unwatched, record);
}

#define NEEDS_FENTRY \
	"slowpath doctor says why fentry is refused; leave out --attach tracepoint if it was given."

/* A pass needs each of these, beside the rule's own signal. */
static const struct {
	const char *signal, *unchecked, *remedy;
} routes[] = {
	{ "stamps.mapped_writes",
	  "writes through a memory mapping were not checked: that needs fentry", NEEDS_FENTRY },
	{ "stamps.truncations", "truncation by a path was not checked: that needs fentry",
	  NEEDS_FENTRY },
	{ "stamps.mappings", "the files that were mapped for writing could not be listed",
	  "Run slowpath in the host's pid namespace. If it is there, the first lines of slowpath trace --probe stamps say why." },
	{ "stamps.io_uring", "writes through io_uring were not checked",
	  "The first lines of slowpath trace --probe stamps say why." },
};

/* What the probe as a whole lost is in each signal's figure, and counts once. */
static int64_t lost_changes(const struct evaluation *evaluation)
{
	int64_t shared = evaluation_lost(evaluation, "stamps");
	int64_t lost = evaluation_lost(evaluation, "stamps.changes");

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		lost = add_clamped(lost, evaluation_lost(evaluation, routes[i].signal) - shared);
	return lost;
}

static void doubt_missing_routes(struct finding *finding, const struct evaluation *evaluation)
{
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		if (!evaluation_missed(evaluation, routes[i].signal))
			continue;
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But %s.", routes[i].unchecked);
		append(&finding->remedy, "%s", routes[i].remedy);
		return;
	}
}

static void doubt_unwatched(const struct stamp_collisions_state *state, struct finding *finding)
{
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason, " But %s, so a change may have gone unnoticed.",
	       unwatched_story(state->first_unwatched).text);
	append(&finding->remedy, "%s",
	       same_text(state->first_unwatched->route, "mapping")
		       ? "Stores through a mapping do not keep timestamps current on any mount. Read the file's timestamps once it is unmapped, or compare its contents."
		       : "Read the file's timestamps only once its writes have completed, on a mount with multigrain timestamps or the series' finetime option.");
	add_evidence(finding, "unwatched", NUM(state->unwatched));
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct stamp_collisions_state *state = context;
	int64_t limit = instance_number(state->instance, MAX_COLLISIONS).value;
	int64_t lost = lost_changes(evaluation);
	struct finding *finding =
		add_finding(evaluation, state->collisions > limit ? RESULT_FAIL : RESULT_PASS, "%s",
			    instance_subject(state->instance, "all processes").text);

	append(&finding->reason,
	       "%s left the file's timestamps the same after a process had read them, against a limit of %s.",
	       show_counted(state->collisions, "file change").text, show_count(limit).text);
	add_evidence(finding, "collisions", NUM(state->collisions));
	if (finding->result == RESULT_FAIL) {
		append(&finding->reason, " The first was by %s, to %s.",
		       process_name(&state->first->process).text, state->first->file);
		append(&finding->remedy, "%s.", collision_remedy(state->first).text);
	} else if (add_clamped(state->collisions, lost) > limit) {
		doubt_finding(finding, lost);
	} else if (state->unwatched) {
		doubt_unwatched(state, finding);
	} else {
		doubt_missing_routes(finding, evaluation);
	}
}

static void release(void *context)
{
	struct stamp_collisions_state *state = context;

	record_free(state->first);
	record_free(state->first_unwatched);
}

const struct rule stamp_collisions_rule = {
	.name = "stamp-collisions",
	.help = "no file changes without its timestamps showing it",
	.signal = "stamps.changes",
	.on_request = true,
	.selectors = BY_PROCESS,
	.parameters = { { "max_collisions",
			  PARAMETER_COUNT,
			  "hidden changes in the whole run",
			  { 0, true } } },
	INSTANCE_IN(struct stamp_collisions_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
