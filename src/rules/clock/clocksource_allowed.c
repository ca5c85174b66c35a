// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "host/clocksource.h"
#include "record/types/clocksource.h"
#include "rules/clock/clocksource_advice.h"
#include "rules/rule.h"
#include "util/text.h"

enum {
	ALLOWED
};

struct clocksource_allowed_state {
	const struct rule_instance *instance;
	struct clocksources seen;
};

static bool is_allowed(const struct clocksource_allowed_state *state, const char *name)
{
	return names_include(instance_names(state->instance, ALLOWED), name);
}

static void observe(void *context, const struct record *record)
{
	struct clocksource_allowed_state *state = context;
	const struct clock_source *now = clocksources_observe(&state->seen, record);

	if (now && !is_allowed(state, now->name))
		record_keep(&state->seen.bad, &now->record);
}

static void advise(const struct clocksource_allowed_state *state, char **remedy)
{
	const struct clock_source *bad = state->seen.bad;
	const char *available = bad->available;

	if (is_allowed(state, state->seen.current)) {
		append(remedy, "The switch has been undone. Find out why it was switched.");
		return;
	}
	for (size_t length; available && *(available += strspn(available, " "));
	     available += length) {
		struct text512 name;

		length = strcspn(available, " ");
		name = format_text("%.*s", (int)length, available);
		if (is_allowed(state, name.text) && is_on_offer(bad, name.text)) {
			append(remedy, "echo %s > " CLOCKSOURCE_DIRECTORY "/current_clocksource",
			       name.text);
			return;
		}
	}
	if (is_allowed(state, "tsc") && (bad->available || bad->switch_cause))
		advise_without_tsc(bad, remedy);
	else if (same_text(bad->switch_cause, "watchdog"))
		append(remedy,
		       "Read the watchdog's reasons with dmesg | grep -i clocksource. The kernel will not go back until it reboots.");
	else
		append(remedy, "The kernel offers none of those; slowpath doctor says why.");
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clocksource_allowed_state *state = context;
	struct text512 allowed = show_names(instance_names(state->instance, ALLOWED));
	struct finding *finding;

	if (state->seen.bad) {
		finding = add_finding(evaluation, RESULT_FAIL, "%s", state->seen.bad->name);
		append(&finding->reason, "The clocksource was %s, and the policy allows: %s.",
		       finding->subject, allowed.text);
		explain_selection(state->seen.bad, finding);
		advise(state, &finding->remedy);
	} else if (!state->seen.start) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "host");
		append(&finding->reason, "The clocksource could not be read.");
		append(&finding->remedy, "Run slowpath where /sys is mounted.");
	} else {
		finding = add_finding(evaluation, RESULT_PASS, "%s", state->seen.current);
		append(&finding->reason, "The clocksource stayed among those allowed: %s.",
		       allowed.text);
		doubt_unseen_switches(finding, evaluation);
	}
}

static void release(void *context)
{
	clocksources_release(&((struct clocksource_allowed_state *)context)->seen);
}

const struct rule clocksource_allowed_rule = {
	.name = "clocksource-allowed",
	.help = "the clocksource is one of a list",
	.signal = "clock.switches",
	.on_request = true,
	.parameters = { { "allowed", PARAMETER_NAMES, "the clocksources that may be in use",
			  .required = true } },
	INSTANCE_IN(struct clocksource_allowed_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
