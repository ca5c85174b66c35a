// SPDX-License-Identifier: GPL-2.0-only
/* What doctor could not look at might be wrong, so it is never an all-clear. */
#include <json-c/json.h>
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
	bool surveyed, live;
};

static void observe(void *context, const struct record *record)
{
	const struct host_omission *omission = RECORD_AS(host_omission, record);
	struct fully_examined_state *state = context;

	if (record->type == &header_type)
		record_keep(&state->header, record);
	state->live |= record->type == &host_read_cost_type;
	state->surveyed |= state->live || omission;
	if (omission && state->count++ < MAX_OMISSIONS)
		append(&state->omissions, "%sLeft out %s: %s.", state->omissions ? " " : "",
		       omission->what, omission->why);
}

/* Returns whether it leaves something unknown. No verdict of doctor's rests on an optional probe.
 */
static bool check_probe(const char *name, struct json_object *probe, struct evaluation *evaluation)
{
	struct json_object *signals = json_object_object_get(probe, "signals");
	struct json_object *refused = json_object_object_get(probe, "refused");
	bool optional = json_object_get_boolean(json_object_object_get(probe, "optional"));
	struct finding *finding = NULL;

	if (!json_object_is_type(signals, json_type_object))
		return false;
	json_object_object_foreach(signals, signal, mechanism) {
		if (!same_text(json_object_get_string(mechanism), SIGNAL_MISSING))
			continue;
		if (!finding)
			finding = add_finding(evaluation, optional ? RESULT_SKIP : RESULT_UNKNOWN,
					      "%s probe", name);
		append(&finding->reason, "%s %s", finding->reason ? "," : "Nothing can attach for",
		       signal);
	}
	if (!finding)
		return false;
	for (size_t i = 0;
	     json_object_is_type(refused, json_type_array) && i < json_object_array_length(refused);
	     i++)
		append(&finding->reason, "%s %s", i ? ";" : ":",
		       json_object_to_json_string_ext(json_object_array_get_idx(refused, i),
						      JSON_C_TO_STRING_NOSLASHESCAPE));
	append(&finding->reason, ".");
	if (!optional)
		append(&finding->remedy,
		       "Run with SLOWPATH_DEBUG=1 to see the kernel's own reasons.");
	return !optional;
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	const struct fully_examined_state *state = context;
	bool partial = false, any_ran = false;
	struct finding *finding;

	json_object_object_foreach(state->header->probes, ran, description)
		any_ran |= ran && !same_text(json_object_get_string(
						     json_object_object_get(description, "attach")),
					     SIGNAL_MISSING);
	json_object_object_foreach(state->header->probes, name, probe)
		partial |= any_ran && check_probe(name, probe, evaluation);
	if (partial && state->surveyed && !state->omissions)
		return;

	finding = add_finding(evaluation, RESULT_UNKNOWN, "host");
	if (!state->surveyed) {
		append(&finding->reason, "This recording is not a report of doctor's.");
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
