// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/guard.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define TOPIC_GUARD "Guard"
#define MAX_LIST_SHOWN 400

const struct guard_action_words guard_actions[GUARD_ACTIONS] = {
	[GUARD_STEP] = { "step", "step_by", "step the clock" },
	[GUARD_STEER] = { "steer", "steer_by", "steer the clock" },
	[GUARD_SWITCH] = { "switch", "switch_by", "switch the clocksource" },
};

bool guards_anything(const struct guard_lists *lists)
{
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++)
		if (lists->callers[action])
			return true;
	return false;
}

char *next_caller(const char **list)
{
	const char *name = *list;
	size_t length;

	if (!name || !*name)
		return NULL;
	length = strcspn(name, ",");
	*list += length + !!name[length];
	return must_have(strndup(name, length));
}

struct text512 show_permission(const struct guard_lists *lists, enum guard_action action)
{
	const char *list = lists->callers[action];
	struct text512 shown;
	char *who = NULL;

	for (char *name; (name = next_caller(&list)); free(name))
		append(&who, "%s%s", !who ? "only " : *list ? ", " : " and ", name);
	if (!who)
		who = xstrdup(list ? "nobody" : "anyone");
	shown = format_text("%.*s%s may %s", MAX_LIST_SHOWN, who,
			    strlen(who) > MAX_LIST_SHOWN ? "..." : "", guard_actions[action].deed);
	free(who);
	return shown;
}

static const struct guard_fault {
	const char *name, *story, *remedy;
} faults[] = {
	{ "ftrace_off", "the sysctl kernel.ftrace_enabled is 0, which silences its programs",
	  "Run sysctl kernel.ftrace_enabled=1." },
	{ "pin_missing", "a part of it has been removed",
	  "Load it again with slowpath guard --policy FILE." },
	{ "path_moved", "an allowed path leads to another place than when it was loaded",
	  "Load it again with slowpath guard --policy FILE." },
	{ "descriptor_open",
	  "a descriptor from before it was loaded can still switch the clocksource",
	  "End or restart that process, and any that has inherited the descriptor." },
	{ "unreadable", "slowpath cannot read it from here",
	  "Run the slowpath that loaded it, on the host and outside any container." },
};

static const struct guard_fault *fault_of(const struct guard_state *state)
{
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (same_text(faults[i].name, state->fault))
			return &faults[i];
	return NULL;
}

struct text512 guard_fault_story(const struct guard_state *state)
{
	const struct guard_fault *fault = fault_of(state);
	const char *story = fault ? fault->story : state->fault ?: "?";

	return state->detail ? format_text("%s (%.400s)", story, state->detail)
			     : format_text("%s", story);
}

const char *guard_fault_remedy(const struct guard_state *state)
{
	const struct guard_fault *fault = fault_of(state);

	return fault ? fault->remedy : "Run slowpath guard on the host.";
}

#define LIST_FIELD(name, action, help) \
	FIELD_AS(name, struct guard_state, lists.callers[action], 0, help, NULL)

static const struct field state_fields[] = {
	FIELD(struct guard_state, mode, REQUIRED,
	      "`enforce`, `audit`, `off` (it was lifted) or `unknown` (it cannot be read)"),
	BOOLEAN_GAUGE(struct guard_state, enforcing, 0, "slowpath_guard_enforcing",
		      "whether the guard enforces its policy and has no fault"),
	FIELD(struct guard_state, policy, 0, "the file that it was loaded from"),
	LIST_FIELD(
		"step_by", GUARD_STEP,
		"who may step the clock, comma-separated; empty for nobody, and absent for anyone"),
	LIST_FIELD("steer_by", GUARD_STEER, "who may steer it, likewise"),
	LIST_FIELD("switch_by", GUARD_SWITCH, "who may switch the clocksource, likewise"),
	FIELD(struct guard_state, since_ns, 0,
	      "when it was first loaded with this mode and these lists, on the clock of `time_ns`"),
	FIELD(struct guard_state, fault, 0,
	      "why it does not do what its lists say: `ftrace_off`, `pin_missing`, `path_moved`, `descriptor_open` or `unreadable`"),
	FIELD(struct guard_state, detail, 0, "the pin, path or process behind the fault"),
};

static void describe_state(const struct record *record, FILE *out)
{
	const struct guard_state *state = (const void *)record;

	if (same_text(state->mode, GUARD_OFF))
		fputs("no guard is loaded", out);
	else if (!state->policy)
		fputs("a guard may be loaded", out);
	else if (same_text(state->mode, GUARD_AUDIT))
		fprintf(out, "auditing %s, so nothing is denied", state->policy);
	else
		fprintf(out, "%s %s", state->fault ? "loaded from" : "enforcing", state->policy);
	if (state->fault)
		fprintf(out, ", but %s", guard_fault_story(state).text);
}

static void list_permissions(const struct record *record, struct text512 lines[MAX_DETAIL_LINES])
{
	const struct guard_state *state = (const void *)record;

	for (enum guard_action action = 0; state->policy && action < GUARD_ACTIONS; action++)
		lines[action] = show_permission(&state->lists, action);
}

const struct record_type guard_state_type = {
	.name = "guard.state",
	.help = "The guard at the start, if one is loaded, and after each change to it.",
	RECORD_LAYOUT(struct guard_state, state_fields),
	.describe = describe_state,
	.lasts = UNTIL_REPLACED,
	.identity = "",
	.labels = "mode",
	.views = { .topic = TOPIC_GUARD, .details = list_permissions },
};

static const struct field denial_fields[] = {
	FIELD(struct guard_denial_record, action, REQUIRED, "`step`, `steer` or `switch`"),
	FIELD(struct guard_denial_record, route, REQUIRED,
	      "`clock_settime`, `settimeofday`, `stime`, `time_zone` (settimeofday with no time), `adjtimex`, `current_clocksource` or `unbind_clocksource`"),
	FIELD(struct guard_denial_record, mode, REQUIRED,
	      "`enforce` if the call failed, or `audit` if it was let through"),
	ACTOR_FIELDS(struct guard_denial_record),
};

static void describe_denial(const struct record *record, FILE *out)
{
	const struct guard_denial_record *denial = (const void *)record;
	const char *deed = denial->action;

	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++)
		if (same_text(guard_actions[action].name, denial->action))
			deed = guard_actions[action].deed;
	fprintf(out, "%s: %s tried to %s through %s",
		same_text(denial->mode, GUARD_AUDIT) ? "would be denied" : "denied",
		actor_name(&denial->process).text, deed, denial->route);
}

const struct record_type guard_denial_type = {
	.name = "guard.denial",
	.help = "A call that the guard denied, or under `--audit` would have.",
	RECORD_LAYOUT(struct guard_denial_record, denial_fields),
	.summary = SUMMARY_COUNT,
	.noun = "guard denial",
	.describe = describe_denial,
	.labels = "comm workload action mode",
	.metric = "slowpath_guard_denials_total",
	.metric_help = "calls that the guard denied, or in an audit would have",
	.views = {
		.topic = TOPIC_GUARD,
		.title = "denials",
		.columns = { { "calls" },
			     { "by", "workload" },
			     { "action", "action" },
			     { "route", "route" },
			     { "mode", "mode" } },
	},
};
