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
	int64_t collisions;
};

static void observe(void *context, const struct record *record)
{
	struct state *state = context;

	if (record->type == &stamp_collision_type && !state->collisions++)
		record_keep(&state->first, record);
}

static void judge(void *context, struct hearing *hearing)
{
	struct state *state = context;
	int64_t limit = terms_number(state->terms, MAX_COLLISIONS).value;
	int64_t lost = add_clamped(hearing_lost(hearing, "stamps.changes"),
				   hearing_lost(hearing, "stamps.mapped_writes") -
					   hearing_lost(hearing, "stamps"));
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
	} else if (same_text(hearing_signal(hearing, "stamps.mapped_writes"), SIGNAL_MISSING)) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But writes through a memory mapping were not checked: that needs fentry.");
		append(&finding->remedy,
		       "slowpath doctor says why fentry is refused; leave out --attach tracepoint if it was given.");
	}
}

static void release(void *context)
{
	record_free(((struct state *)context)->first);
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
