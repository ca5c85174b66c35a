// SPDX-License-Identifier: GPL-2.0-only
#include "views/diff/counts.h"

#include <math.h>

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

struct counts_side {
	const struct digest *digest;
	const struct counts *counts;
};

struct matching {
	struct comparison *comparison;
	const struct count_comparison *how;
	struct counts_side old, new;
	struct hash_map families;
};

static const struct count_total *total_like(struct counts_side side, const struct count_total *like)
{
	return counts_find(side.counts, like->name);
}

static struct counted counted_in(struct counts_side side, const struct count_total *total)
{
	struct counted counted = { (double)total->ranked.weight, digest_seconds(side.digest),
				   (double)side.counts->unseen + (double)side.counts->names.error };
	double inner = (double)total->intervals - 2;

	if (inner >= MIN_INNER_INTERVALS)
		counted.variance =
			fmax(total->inner_squares - total->inner_sum * total->inner_sum / inner,
			     0) /
			(inner - 1) * (inner + 2);
	return counted;
}

static struct workload_group *family_of(struct matching *matching, const struct count_total *total)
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
	struct change *change =
		add_change(matching->comparison, matching->how->measure, "%s", name);

	compare_rates(matching->comparison, change, old, new, matching->how->least);
	return change;
}

/* One of old and new may be NULL. */
static void compare_workload(struct matching *matching, const struct count_total *old,
			     const struct count_total *new)
{
	static const struct count_total none;
	const struct count_total *either = new ? new : old;
	struct workload_group *family = old && new ? NULL : family_of(matching, either);
	struct change *change;

	if (family && family->old.seconds && family->new.seconds) {
		if (!family->compared)
			add_rates(matching, family_name(either->comm).text, family->old,
				  family->new);
		family->compared = true;
		return;
	}
	if (family && matching->how->other_scope)
		return;
	change = add_rates(matching, either->name, counted_in(matching->old, old ?: &none),
			   counted_in(matching->new, new ?: &none));
	if (change->outcome == OUTCOME_REGRESSION && matching->how->explain)
		matching->how->explain(change, either);
}

void compare_counts(struct comparison *comparison, const struct count_comparison *how)
{
	const struct counts *old = digest_counts(comparison->old, how->measure);
	const struct counts *new = digest_counts(comparison->new, how->measure);
	struct matching matching = {
		comparison, how, { comparison->old, old }, { comparison->new, new }
	};
	struct counted old_all = counted_in(matching.old, &old->all);
	struct counted new_all = counted_in(matching.new, &new->all);

	/* The total also holds the names that were set aside. */
	old_all.unseen = (double)old->unseen;
	new_all.unseen = (double)new->unseen;
	if (!how->other_scope && (!how->only_if_any || old_all.count || new_all.count)) {
		struct change *all = add_rates(&matching, how->overall, old_all, new_all);

		all->overall = true;
		all->slight = false;
	}
	hash_map_for_each(struct count_total, total, &old->names.table)
		if (!total_like(matching.new, total))
			join_family(&family_of(&matching, total)->old,
				    counted_in(matching.old, total));
	hash_map_for_each(struct count_total, total, &new->names.table)
		if (!total_like(matching.old, total))
			join_family(&family_of(&matching, total)->new,
				    counted_in(matching.new, total));
	hash_map_for_each(struct count_total, total, &new->names.table)
		compare_workload(&matching, total_like(matching.old, total), total);
	hash_map_for_each(struct count_total, total, &old->names.table)
		if (!total_like(matching.new, total))
			compare_workload(&matching, total, NULL);
	hash_map_clear(&matching.families, NULL);
}
