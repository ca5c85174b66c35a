// SPDX-License-Identifier: GPL-2.0-only
/* The rate of each declared measure, as far as both runs could see it. */
#include <stdlib.h>
#include <string.h>

#include "record/listed_probes.h"
#include "util/text.h"
#include "views/diff/counts.h"
#include "views/table/views.h"

/* The signals of a type that the runs lacked, as comma-separated lists from the heap. */
struct lacking_signals {
	char *only_old, *only_new, *both;
};

static void add_signal(char **list, const char *signal)
{
	append(list, "%s%s", *list ? ", " : "", signal);
}

static struct lacking_signals find_lacking(const struct comparison *comparison,
					   const struct record_type *type)
{
	char *signals = xstrdup(type->views.signals), *rest = signals;
	struct lacking_signals lacking = { 0 };

	for (const char *signal; (signal = strsep(&rest, " "));) {
		bool old = digest_saw(comparison->old, signal);
		bool new = digest_saw(comparison->new, signal);

		if (old != new)
			add_signal(old ? &lacking.only_new : &lacking.only_old, signal);
		else if (header_lacks(comparison->new->header, signal))
			add_signal(&lacking.both, signal);
	}
	free(signals);
	return lacking;
}

/*
 * A rise may be only a better view, and a fall a worse one. Where both runs lacked a signal, the
 * figure is of the other signals in both, and so can be compared.
 */
static void doubt_change(struct change *change, const struct lacking_signals *lacking)
{
	bool rose = change->outcome == OUTCOME_REGRESSION;

	if (rose && lacking->only_old)
		settle(change, OUTCOME_UNKNOWN,
		       "The old run could not attach %s, so it may have missed as many.",
		       lacking->only_old);
	else if (!rose && lacking->only_new &&
		 (change->overall || change->outcome == OUTCOME_IMPROVEMENT))
		settle(change, OUTCOME_UNKNOWN,
		       "The new run could not attach %s, so it may have missed some. slowpath doctor says why.",
		       lacking->only_new);
	else if (change->overall && lacking->both && !change->note)
		settle(change, change->outcome,
		       "Neither run could attach %s, so neither figure counts what only those see.",
		       lacking->both);
}

static void compare_measure(struct comparison *comparison, const struct record_type *type,
			    const struct measure *measure)
{
	const struct counts *new = digest_counts(comparison->new, measure);
	struct lacking_signals lacking = find_lacking(comparison, type);
	struct count_comparison how = {
		.measure = measure,
		.least = MIN_FURTHER_EVENTS / digest_seconds(comparison->new),
		.overall = "host",
	};

	if (type->scope == SCOPE_PROCESS) {
		how.overall = "all processes";
		how.other_scope = comparison->other_processes;
	} else if (type->scope == SCOPE_INTERFACE) {
		how.overall = "all interfaces";
		how.other_scope = comparison->other_interfaces;
	}
	compare_counts(comparison, &how);
	if (new->names.error > MIN_FURTHER_EVENTS)
		settle(add_change(comparison, &recording_measure, "%s", measure->title),
		       OUTCOME_UNKNOWN,
		       "The new run had too many names to count, and one could have had %s unseen.",
		       show_count(new->names.error).text);
	hash_map_for_each(struct change, change, &comparison->changes)
		if (change->measure == measure)
			doubt_change(change, &lacking);
	free(lacking.only_old);
	free(lacking.only_new);
	free(lacking.both);
}

void compare_measures(struct comparison *comparison)
{
	for (const struct record_type *const *type = record_types; *type; type++) {
		if (!type_measure(*type, 0))
			continue;
		compare_signal(comparison, main_signal(*type).text);
		if (both_saw(comparison, main_signal(*type).text))
			for (size_t i = 0; type_measure(*type, i); i++)
				compare_measure(comparison, *type, type_measure(*type, i));
	}
}
