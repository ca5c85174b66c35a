// SPDX-License-Identifier: GPL-2.0-only
#include "views/diff/compare.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

const char *const outcome_names[OUTCOMES] = { "regression", "unknown", "warning", "improvement",
					      "same" };

struct change *add_change(struct comparison *comparison, const struct measure *measure,
			  const char *subject, ...)
{
	struct change *change = hash_map_append(&comparison->changes, sizeof(*change));
	va_list args;

	va_start(args, subject);
	*change = (struct change){
		measure, xvasprintf(subject, args), OUTCOME_SAME, NAN, NAN, NAN, measure->unit
	};
	va_end(args);
	return change;
}

void set_states(struct change *change, const char *old, const char *new)
{
	replace_text(&change->old_state, old);
	replace_text(&change->new_state, new);
}

void settle(struct change *change, enum outcome outcome, const char *note, ...)
{
	va_list args;

	change->outcome = outcome;
	free(change->note);
	va_start(args, note);
	change->note = xvasprintf(note, args);
	va_end(args);
}

bool both_saw(const struct comparison *comparison, const char *signal)
{
	return digest_saw(comparison->old, signal) && digest_saw(comparison->new, signal);
}

static void compare_clocksources(struct comparison *comparison)
{
	const struct clock_history *old = &comparison->old->clock, *new = &comparison->new->clock;
	struct change *change;

	if (!old->periods || !new->periods)
		return;
	change = add_change(comparison, &clocksource_measure, "host");
	set_states(change, digest_clocksource(comparison->old).text,
		   digest_clocksource(comparison->new).text);
	if (new->slowest.slow && !old->slowest.slow)
		settle(change, OUTCOME_REGRESSION,
		       "The vDSO cannot read %s, so every fine-grained clock read is a system call.",
		       new->slowest.name.text);
	else if (old->slowest.slow && !new->slowest.slow)
		change->outcome = OUTCOME_IMPROVEMENT;
}

/* Otherwise they stay as they were added: causes before their effects, the largest first. */
static int worst_first(const void *left, const void *right)
{
	return (int)((const struct change *)left)->outcome -
	       (int)((const struct change *)right)->outcome;
}

int compare(struct comparison *comparison)
{
	const struct digest *old = comparison->old, *new = comparison->new;
	const char *old_kind = header_kind(old->header), *new_kind = header_kind(new->header);

	if (old->kind != new->kind || (old->kind == KIND_OTHER && !same_text(old_kind, new_kind)))
		return fail(EINVAL, "%s is from %s and %s is from %s; give recordings of one kind",
			    old->path, short_name(old_kind).text, new->path,
			    short_name(new_kind).text);
	compare_coverage(comparison);
	/* The calls, packets and switches in a recording of verify are its own trials. */
	if (old->kind == KIND_TRACE || old->kind == KIND_DOCTOR)
		compare_clocksources(comparison);
	if (old->kind == KIND_TRACE)
		for_each_subject(views)
			if (views->compare)
				views->compare(comparison);
	if (old->kind == KIND_BENCH)
		compare_costs(comparison);
	if (digest_is_judged(old))
		compare_verdicts(comparison);
	if (!hash_map_size(&comparison->changes))
		settle(add_change(comparison, &recording_measure, "contents"), OUTCOME_UNKNOWN,
		       "The two have nothing to compare.");
	hash_map_sort(&comparison->changes, worst_first);
	hash_map_for_each(struct change, change, &comparison->changes)
		comparison->outcomes[change->outcome]++;
	return 0;
}

enum outcome overall_outcome(const struct comparison *comparison)
{
	return comparison->outcomes[OUTCOME_REGRESSION] ? OUTCOME_REGRESSION
	       : comparison->outcomes[OUTCOME_UNKNOWN]	? OUTCOME_UNKNOWN
							: OUTCOME_SAME;
}

static void free_change(void *value)
{
	struct change *change = value;

	free(change->subject);
	free(change->old_state);
	free(change->new_state);
	free(change->note);
}

void comparison_release(struct comparison *comparison)
{
	hash_map_clear(&comparison->changes, free_change);
}

struct text64 family_name(struct text64 name)
{
	struct text64 pattern = { "" };
	size_t length = 0;

	for (const char *at = name.text; *at; at++)
		if (!isdigit((unsigned char)*at))
			pattern.text[length++] = *at;
		else if (!isdigit((unsigned char)at[1]))
			pattern.text[length++] = '*';
	return pattern;
}
