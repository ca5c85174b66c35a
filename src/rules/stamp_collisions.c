// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/stamps.h"
#include "rules/rule.h"
#include "util/text.h"
#include "util/units.h"

enum {
	MAX_COLLISIONS
};

struct state {
	const struct terms *terms;
	struct stamp_collision *first;
	struct stamp_unwatched *first_unwatched;
	int64_t collisions, unwatched;
};

static void observe(void *context, const struct record *record)
{
	struct state *state = context;

	if (record->type == &stamp_collision_type && !state->collisions++)
		record_keep(&state->first, record);
	if (record->type == &stamp_unwatched_type && !state->unwatched++)
		record_keep(&state->first_unwatched, record);
}

/* What the probe as a whole lost is in each signal's figure, and counts once. */
static int64_t lost_changes(const struct hearing *hearing)
{
	int64_t shared = hearing_lost(hearing, "stamps");

	return add_clamped(add_clamped(hearing_lost(hearing, "stamps.changes"),
				       hearing_lost(hearing, "stamps.mapped_writes") - shared),
			   hearing_lost(hearing, "stamps.io_uring") - shared);
}

static void doubt_unwatched(const struct state *state, struct finding *finding)
{
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason, " But %s, so a change may have gone unnoticed.",
	       unwatched_story(state->first_unwatched).text);
	append(&finding->remedy, "%s",
	       same_text(state->first_unwatched->route, "mapping")
		       ? "Stores through a mapping do not keep timestamps current on any mount. Query the file once it is unmapped, or compare its contents."
		       : "Query the file only once its writes have completed, on a mount with multigrain timestamps or the series' finetime option.");
	add_evidence(finding, "unwatched", NUM(state->unwatched));
}

static void judge(void *context, struct hearing *hearing)
{
	struct state *state = context;
	int64_t limit = terms_number(state->terms, MAX_COLLISIONS).value;
	int64_t lost = lost_changes(hearing);
	struct finding *finding =
		add_finding(hearing, state->collisions > limit ? RESULT_FAIL : RESULT_PASS, "%s",
			    terms_subject(state->terms, "all processes").text);

	append(&finding->reason,
	       "%s kept timestamps that had already been read, against a limit of %s.",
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
	} else if (same_text(hearing_signal(hearing, "stamps.mapped_writes"), SIGNAL_MISSING)) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But writes through a memory mapping were not checked: that needs fentry.");
		append(&finding->remedy,
		       "slowpath doctor says why fentry is refused; leave out --attach tracepoint if it was given.");
	} else if (same_text(hearing_signal(hearing, "stamps.io_uring"), SIGNAL_MISSING)) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But writes through io_uring were not checked.");
		append(&finding->remedy,
		       "The first lines of slowpath trace --probe stamps say why.");
	}
}

static void release(void *context)
{
	struct state *state = context;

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
	TERMS_IN(struct state),
	.observe = observe,
	.judge = judge,
	.release = release,
};
