// SPDX-License-Identifier: GPL-2.0-only
/* Clock system calls, by workload. */
#include "views/diff/counts.h"
#include "views/vdso/views.h"

static void name_busiest_call(struct change *change, const struct count_total *count)
{
	const struct call_total *total = container_of(count, struct call_total, count);

	settle(change, OUTCOME_REGRESSION, "Its busiest call is %s, with the reason %s.",
	       total->call.text, total->reason.text);
}

void compare_calls(struct comparison *comparison)
{
	const struct digest *new = comparison->new;
	const struct calls *calls = digest_totals(new, &vdso_views);
	double hidden = (double)calls->lost_without_room +
			(double)calls->of[FALLBACKS]->names.error +
			(double)calls->of[UNSERVED]->names.error;

	if (!both_saw(comparison, "vdso.calls"))
		return;
	for (enum call_class class = 0; class < CALL_CLASSES; class ++)
		compare_counts(comparison, &(struct count_comparison){
						   .measure = &call_measures[class],
						   .least = comparison->thresholds->min_rate,
						   .overall = "all processes",
						   .only_if_any = class != FALLBACKS,
						   .other_scope = comparison->other_processes,
						   .explain = name_busiest_call,
					   });
	if (hidden / digest_seconds(new) > comparison->thresholds->min_rate)
		settle(add_change(comparison, &recording_measure, "unnamed processes"),
		       OUTCOME_UNKNOWN,
		       "The new run had too many processes to count, and one could have made %s calls unseen. Record fewer, with --comm or --cgroup.",
		       show_figure(hidden).text);
}
