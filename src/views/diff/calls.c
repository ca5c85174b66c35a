// SPDX-License-Identifier: GPL-2.0-only
/* Clock system calls, by workload. */
#include <math.h>
#include <string.h>

#include "views/diff/rates.h"

#define MIN_INNER_INTERVALS 3

/*
 * Workloads that each run has alone, and whose busiest processes have one name but for its digits.
 * A container that is made again has another id, and often another name.
 */
struct workload_group {
	struct counted old, new;
	bool compared;
};

struct calls_side {
	const struct digest *digest;
	const struct ranking *workloads;
};

struct matching {
	struct comparison *comparison;
	enum measure_id measure;
	struct calls_side old, new;
	struct hash_map families;
};

static const struct call_total *total_like(struct calls_side side, const struct call_total *like)
{
	return hash_map_find(&side.workloads->table, like->workload, strlen(like->workload));
}

static struct counted counted_in(struct calls_side side, const struct call_total *total)
{
	struct counted counted = { (double)total->ranked.weight, digest_seconds(side.digest),
				   (double)side.digest->lost.calls +
					   (double)side.workloads->error };
	double inner = (double)total->intervals - 2;

	if (inner >= MIN_INNER_INTERVALS)
		counted.variance =
			fmax(total->inner_squares - total->inner_sum * total->inner_sum / inner,
			     0) /
			(inner - 1) * (inner + 2);
	return counted;
}

static struct workload_group *family_of(struct matching *matching, const struct call_total *total)
{
	return hash_map_get_named(&matching->families, sizeof(struct workload_group), NULL, "%s",
				  family_name(total->comm).text);
}

static void join_family(struct counted *sum, struct counted one)
{
	*sum = (struct counted){ sum->count + one.count, one.seconds, one.unseen,
				 sum->variance + one.variance };
}

static struct change *add_rates(struct matching *matching, const char *name, struct counted old,
				struct counted new)
{
	struct change *change = add_change(matching->comparison, matching->measure, "%s", name);

	compare_rates(matching->comparison, change, old, new,
		      matching->comparison->thresholds->min_rate);
	return change;
}

/* One of old and new may be NULL. */
static void compare_workload(struct matching *matching, const struct call_total *old,
			     const struct call_total *new)
{
	static const struct call_total no_calls;
	const struct call_total *either = new ? new : old;
	struct workload_group *family = old && new ? NULL : family_of(matching, either);
	struct change *change;

	if (family && family->old.seconds && family->new.seconds) {
		if (!family->compared)
			add_rates(matching, family_name(either->comm).text, family->old,
				  family->new);
		family->compared = true;
		return;
	}
	if (family && matching->comparison->other_processes)
		return;
	change = add_rates(matching, either->workload, counted_in(matching->old, old ?: &no_calls),
			   counted_in(matching->new, new ?: &no_calls));
	if (change->outcome == OUTCOME_REGRESSION)
		settle(change, OUTCOME_REGRESSION, "Its busiest call is %s, with the reason %s.",
		       either->call.text, either->reason.text);
}

static void compare_class(struct comparison *comparison, enum call_class class,
			  enum measure_id measure)
{
	const struct digest *old = comparison->old, *new = comparison->new;
	struct matching matching = { comparison,
				     measure,
				     { old, &old->calls.of[class].workloads },
				     { new, &new->calls.of[class].workloads } };
	struct counted old_all = counted_in(matching.old, &old->calls.of[class].all);
	struct counted new_all = counted_in(matching.new, &new->calls.of[class].all);

	/* The total also holds the workloads that were set aside. */
	old_all.unseen = (double)old->lost.calls;
	new_all.unseen = (double)new->lost.calls;
	if (!comparison->other_processes &&
	    (class == FALLBACKS || old_all.count || new_all.count)) {
		struct change *all = add_rates(&matching, "all processes", old_all, new_all);

		all->overall = true;
		all->slight = false;
	}
	hash_map_for_each(struct call_total, total, &matching.old.workloads->table)
		if (!total_like(matching.new, total))
			join_family(&family_of(&matching, total)->old,
				    counted_in(matching.old, total));
	hash_map_for_each(struct call_total, total, &matching.new.workloads->table)
		if (!total_like(matching.old, total))
			join_family(&family_of(&matching, total)->new,
				    counted_in(matching.new, total));
	hash_map_for_each(struct call_total, total, &matching.new.workloads->table)
		compare_workload(&matching, total_like(matching.old, total), total);
	hash_map_for_each(struct call_total, total, &matching.old.workloads->table)
		if (!total_like(matching.new, total))
			compare_workload(&matching, total, NULL);
	hash_map_clear(&matching.families, NULL);
}

void compare_calls(struct comparison *comparison)
{
	const struct digest *new = comparison->new;
	double hidden = (double)new->lost.calls_without_room +
			(double)new->calls.of[FALLBACKS].workloads.error +
			(double)new->calls.of[UNSERVED].workloads.error;

	if (!both_saw(comparison, "vdso.calls"))
		return;
	compare_class(comparison, FALLBACKS, MEASURE_FALLBACKS);
	compare_class(comparison, UNSERVED, MEASURE_UNSERVED);
	if (hidden / digest_seconds(new) > comparison->thresholds->min_rate)
		settle(add_change(comparison, MEASURE_RECORDING, "unnamed processes"),
		       OUTCOME_UNKNOWN,
		       "The new run had too many processes to count, and one could have made %s calls unseen. Record fewer, with --comm or --cgroup.",
		       show_figure(hidden).text);
}
