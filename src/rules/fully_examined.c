// SPDX-License-Identifier: GPL-2.0-only
/* What doctor could not look at might be wrong, so it is never an all-clear. */
#include <stdlib.h>
#include <string.h>

#include "record/types/host.h"
#include "rules/rule.h"
#include "util/text.h"

#define MAX_OMISSIONS 64

struct fully_examined_state {
	struct header *header;
	char *omissions;
	int64_t count;
	bool is_doctors, live;
};

static void observe(void *context, const struct record *record)
{
	const struct host_omission *omission = RECORD_AS(host_omission, record);
	struct fully_examined_state *state = context;

	if (record->type == &header_type)
		record_keep(&state->header, record);
	state->live |= record->type == &host_read_cost_type;
	state->is_doctors |= state->live || omission;
	if (omission && state->count++ < MAX_OMISSIONS)
		append(&state->omissions, "%sLeft out %s: %s.", state->omissions ? " " : "",
		       omission->what, omission->why);
}

/* Returns whether it leaves something unknown. No verdict rests on an optional probe. */
static bool check_probe(const struct listed_probe *probe, struct evaluation *evaluation)
{
	struct finding *finding = NULL;

	for_each_listed_signal(signal, probe) {
		if (!same_text(signal.mechanism, SIGNAL_MISSING))
			continue;
		if (!finding)
			finding = add_finding(evaluation,
					      probe->optional ? RESULT_SKIP : RESULT_UNKNOWN,
					      "%s probe", probe->name);
		append(&finding->reason, "%s %s",
		       finding->reason ? "," : "No hook could be attached for", signal.name);
	}
	if (!finding)
		return false;
	for (size_t i = 0; listed_refusal(probe, i); i++)
		append(&finding->reason, "%s \"%s\"", i ? ";" : ":", listed_refusal(probe, i));
	append(&finding->reason, ".");
	if (!probe->optional)
		append(&finding->remedy,
		       "Run with SLOWPATH_DEBUG=1 to see the kernel's own reasons.");
	return !probe->optional;
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	const struct fully_examined_state *state = context;
	bool partial = false, any_ran = false;
	struct finding *finding;

	for_each_listed_probe(probe, state->header)
		any_ran |= header_attached_probe(state->header, probe.name);
	for_each_listed_probe(probe, state->header)
		partial |= any_ran && check_probe(&probe, evaluation);
	if (partial && state->is_doctors && !state->omissions)
		return;

	finding = add_finding(evaluation, RESULT_UNKNOWN, "host");
	if (!state->is_doctors) {
		append(&finding->reason, "This recording was not made by slowpath doctor.");
		append(&finding->remedy, "Judge it with slowpath check --input.");
	} else if (state->omissions) {
		append(&finding->reason, "%s", state->omissions);
		append(&finding->remedy, "Run slowpath doctor %s.",
		       state->live ? "with those privileges, as root outside any container"
				   : "on the host itself");
	} else {
		finding->result = RESULT_PASS;
		append(&finding->reason, "Every default probe attaches, and nothing was left out.");
	}
}

static void release(void *context)
{
	struct fully_examined_state *state = context;

	record_free(state->header);
	free(state->omissions);
}

const struct rule fully_examined_rule = {
	.name = "fully-examined",
	.help = "every default probe attaches, and nothing had to be left out",
	.state_size = sizeof(struct fully_examined_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
