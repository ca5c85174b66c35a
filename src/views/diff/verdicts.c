// SPDX-License-Identifier: GPL-2.0-only
/* Rules that fail now and did not before, or that fail worse. */
#include <math.h>
#include <string.h>

#include "record/listed_probes.h"
#include "views/diff/compare.h"
#include "views/vdso/calls.h"

struct verdicts_side {
	const struct digest *digest;
	const struct verdicts *verdicts;
};

struct verdicts_diff {
	struct comparison *comparison;
	struct verdicts_side old, new;
};

static struct change *add_verdict(struct verdicts_diff *diff, const char *subject, enum result old,
				  enum result new)
{
	struct change *change = add_change(diff->comparison, &verdict_measure, "%.512s", subject);

	set_states(change, result_names[old], result_names[new]);
	return change;
}

/* For a subject that did not fail, the other subjects' failures do not count. */
static enum result result_without(const struct rule_summary *summary)
{
	if (summary->unknown)
		return RESULT_UNKNOWN;
	return summary->result == RESULT_FAIL ? RESULT_PASS : summary->result;
}

static const struct counts *calls_in(struct verdicts_side side, enum call_class class)
{
	return digest_counts(side.digest, &call_measures[class]);
}

static const struct count_total *calls_of(struct verdicts_side side, const char *workload)
{
	return counts_find(calls_in(side, FALLBACKS), workload)
		       ?: counts_find(calls_in(side, UNSERVED), workload);
}

/* A verdict without a key is from before workloads, and its key has the name of a process. */
static const struct count_total *calls_behind(struct verdicts_side side,
					      const struct failure *failure)
{
	if (failure->workload)
		return calls_of(side, failure->workload);
	if (!failure->of_rate || failure->verdict->key)
		return NULL;
	hash_map_for_each(struct count_total, total, &calls_in(side, FALLBACKS)->names.table)
		if (same_text(format_text("%s: %s", failure->verdict->rule, total->comm.text).text,
			      failure->key))
			return total;
	return NULL;
}

static const struct change *rate_named(const struct comparison *comparison, const char *name)
{
	hash_map_for_each(struct change, change, &comparison->changes)
		if (change->measure == &call_measures[FALLBACKS] &&
		    (name ? !change->overall && same_text(change->subject, name) : change->overall))
			return change;
	return NULL;
}

/* The change in the rate of the failure's workload, or of the host if it has none. May be NULL. */
static const struct change *rate_behind(const struct verdicts_diff *diff, struct verdicts_side side,
					const struct failure *failure)
{
	const struct count_total *total = calls_behind(side, failure);

	if (!failure->of_rate || (!total && failure->of_process))
		return NULL;
	if (!total)
		return rate_named(diff->comparison, NULL);
	return rate_named(diff->comparison, total->name)
		       ?: rate_named(diff->comparison, family_name(total->comm).text);
}

/*
 * 990 calls a second and 1,010 are on either side of a limit, and are still the same. A burst far
 * above the whole run's rate is not.
 */
static bool rate_held(const struct verdicts_diff *diff, struct verdicts_side side,
		      const struct failure *failure)
{
	const struct change *rate = rate_behind(diff, side, failure);

	return rate && rate->outcome == OUTCOME_SAME && rate->old > 0 &&
	       (failure->peak_rate <= rate->limit ||
		failure->peak_rate <= rate->new * (1 + threshold_of(diff->comparison->thresholds,
								    &call_measures[FALLBACKS])));
}

static bool same_rule(const struct failure *a, const struct failure *b)
{
	return same_text(a->verdict->rule, b->verdict->rule) &&
	       only_warns(a->verdict) == only_warns(b->verdict);
}

/* The failure of a workload that went by another name, matched as their rates are. */
static const struct failure *renamed_in(struct verdicts_side other, struct verdicts_side own,
					const struct failure *failure)
{
	const struct count_total *total = calls_behind(own, failure);

	if (!total || calls_of(other, total->name))
		return NULL;
	hash_map_for_each(struct failure, sibling, &other.verdicts->failures) {
		const struct count_total *its =
			same_rule(sibling, failure) ? calls_behind(other, sibling) : NULL;

		if (its && !calls_of(own, its->name) &&
		    same_text(family_name(its->comm).text, family_name(total->comm).text))
			return sibling;
	}
	return NULL;
}

/* Before keys, the evidence named no interface, and the key's other digits are the queue's. */
static struct text64 device_of(const struct failure *failure)
{
	if (failure->verdict->key || !*failure->cause.text || failure->of_process)
		return failure->interface;
	return family_name(short_name(failure->key));
}

/* The first of a run's failures with this one's device and cause, and how many there are. */
static const struct failure *on_device(struct verdicts_side side, const struct failure *failure,
				       double *count)
{
	const struct failure *first = NULL;

	*count = 0;
	hash_map_for_each(struct failure, sibling, &side.verdicts->failures) {
		if (!same_rule(sibling, failure) ||
		    !same_text(sibling->cause.text, failure->cause.text) ||
		    !same_text(device_of(sibling).text, device_of(failure).text))
			continue;
		first = first ?: sibling;
		++*count;
	}
	return first;
}

/* Flows hash to other queues in each run, but many more failing queues are no chance. */
static const struct failure *moved_in(const struct verdicts_diff *diff, struct verdicts_side other,
				      struct verdicts_side own, const struct failure *failure)
{
	double threshold = threshold_of(diff->comparison->thresholds, &failure_measure), here,
	       there;
	const struct failure *moved =
		*device_of(failure).text ? on_device(other, failure, &there) : NULL;

	return moved && on_device(own, failure, &here) && here <= there * (1 + threshold) ? moved
											  : NULL;
}

/* The same failure in the other run, or NULL. */
static const struct failure *counterpart(const struct verdicts_diff *diff,
					 struct verdicts_side other, struct verdicts_side own,
					 const struct failure *failure)
{
	return failure_like(other.verdicts, failure)
		       ?: renamed_in(other, own, failure)
			  ?: moved_in(diff, other, own, failure);
}

/* A rule is skipped when all is quiet, but also when its probe was not there to see. */
static bool had_probe(const struct digest *digest, const char *name)
{
	for (const struct rule *const *rule = rules_for(digest->header); *rule; rule++)
		if (same_text((*rule)->name, name))
			return (!(*rule)->signal ||
				header_signal(digest->header, (*rule)->signal)) &&
			       (!(*rule)->rests_on ||
				hash_map_find(&digest->topics, (*rule)->rests_on->name,
					      strlen((*rule)->rests_on->name)));
	return true;
}

static void explain(struct change *change, enum outcome outcome, const struct verdict *verdict)
{
	settle(change, outcome, "%s%s%s", verdict->reason, verdict->remedy ? " Fix: " : "",
	       verdict->remedy ?: "");
}

static void compare_new_failure(struct verdicts_diff *diff, const struct failure *failure)
{
	const struct verdict *verdict = failure->verdict;
	const struct rule_summary *before = summary_of(diff->old.verdicts, verdict);
	const struct failure *earlier = counterpart(diff, diff->old, diff->new, failure);
	struct comparison *comparison = diff->comparison;
	enum result old = earlier ? RESULT_FAIL : before ? result_without(before) : RESULT_UNKNOWN;
	struct change *change = add_verdict(diff, failure->key, old, RESULT_FAIL);

	if (earlier) {
		settle(change, OUTCOME_SAME, "It fails in both runs.");
		compare_figures(comparison, earlier, failure,
				rate_behind(diff, diff->new, failure));
	} else if (rate_held(diff, diff->new, failure)) {
		settle(change, OUTCOME_SAME,
		       "Its rate crossed the rule's limit, but is within the noise or the threshold.");
	} else if (only_warns(verdict)) {
		explain(change, OUTCOME_WARNING, verdict);
	} else if (old == RESULT_UNKNOWN || !had_probe(comparison->old, verdict->rule) ||
		   diff->old.verdicts->failures_left_out ||
		   (failure->of_process && comparison->other_processes)) {
		settle(change, OUTCOME_UNKNOWN, "The old run cannot show whether this is new. %s",
		       verdict->reason);
	} else {
		explain(change, OUTCOME_REGRESSION, verdict);
	}
}

static void compare_old_failure(struct verdicts_diff *diff, const struct failure *failure)
{
	const struct rule_summary *after = summary_of(diff->new.verdicts, failure->verdict);
	struct change *change;

	if (!after || counterpart(diff, diff->new, diff->old, failure))
		return;
	change = add_verdict(diff, failure->key, RESULT_FAIL, result_without(after));
	if (result_without(after) == RESULT_PASS && !diff->new.verdicts->failures_left_out &&
	    !rate_held(diff, diff->old, failure))
		change->outcome = OUTCOME_IMPROVEMENT;
}

static bool compared_figures(const struct comparison *comparison)
{
	hash_map_for_each(struct change, change, &comparison->changes)
		if (!isnan(change->old) && !isnan(change->new))
			return true;
	return false;
}

static const struct verdict *doubt_in(const struct verdicts_diff *diff, struct verdicts_side side,
				      const struct rule_summary *summary)
{
	/*
	 * If the recording is cut short, one line has said so already, and it holds for every rule.
	 */
	if (!summary || !summary->unknown || end_is_cut_short(side.digest->end))
		return NULL;
	/* No rule judges the traffic of an untuned queue, and that is still a baseline. */
	if (same_text(summary->unknown->key, "run: nothing judged") &&
	    compared_figures(diff->comparison))
		return NULL;
	return summary->unknown;
}

static void compare_summary(struct verdicts_diff *diff, const struct rule_summary *now)
{
	const struct rule_summary *before = summary_of(diff->old.verdicts, now->worst);
	const struct verdict *doubt = doubt_in(diff, diff->new, now);
	enum result old = before ? before->result : RESULT_SKIP;
	const struct digest *new = diff->new.digest;
	struct change *change;

	if (doubt) {
		explain(add_verdict(diff, doubt->rule, old, RESULT_UNKNOWN),
			only_warns(doubt) ? OUTCOME_WARNING : OUTCOME_UNKNOWN, doubt);
		return;
	}
	if (now->result < RESULT_PASS || old < RESULT_PASS ||
	    (now->result == RESULT_SKIP && old == RESULT_SKIP))
		return;
	change = add_verdict(diff, now->worst->rule, old, now->result);
	change->slight = new->kind == KIND_TRACE;
	/* In a trace, it is chance whether anything puts a rule to the test. */
	if (now->result == RESULT_SKIP && new->kind == KIND_VERIFY)
		explain(change, OUTCOME_UNKNOWN, now->worst);
}

static void compare_old_summary(struct verdicts_diff *diff, const struct rule_summary *before)
{
	const struct rule_summary *now = summary_of(diff->new.verdicts, before->worst);
	const struct verdict *doubt = doubt_in(diff, diff->old, before);

	if (doubt && !only_warns(doubt) && !doubt_in(diff, diff->new, now))
		settle(add_verdict(diff, doubt->rule, RESULT_UNKNOWN,
				   now ? now->result : RESULT_SKIP),
		       OUTCOME_UNKNOWN, "The old run is no baseline for this rule. %s",
		       doubt->reason);
	else if (!now && (before->result == RESULT_PASS || before->result == RESULT_FAIL))
		settle(add_verdict(diff, before->worst->rule, before->result, RESULT_SKIP),
		       OUTCOME_UNKNOWN,
		       "The new run was not judged by this rule. Give --policy to judge both alike.");
}

/*
 * Stored verdicts may follow a policy, so they are compared only with their like. Those with keys
 * and those without are from rules that name their subjects differently.
 */
static bool stored_are_alike(const struct digest *old, const struct digest *new)
{
	return old->trust_stored && new->trust_stored &&
	       old->stored.has_keys == new->stored.has_keys;
}

void compare_verdicts(struct comparison *comparison)
{
	const struct digest *old = comparison->old, *new = comparison->new;
	bool stored = stored_are_alike(old, new);
	struct verdicts_diff diff = { comparison,
				      { old, stored ? &old->stored : &old->judged },
				      { new, stored ? &new->stored : &new->judged } };

	hash_map_for_each(struct failure, failure, &diff.new.verdicts->failures)
		compare_new_failure(&diff, failure);
	hash_map_for_each(struct failure, failure, &diff.old.verdicts->failures)
		compare_old_failure(&diff, failure);
	hash_map_for_each(struct rule_summary, summary, &diff.new.verdicts->summaries)
		compare_summary(&diff, summary);
	hash_map_for_each(struct rule_summary, summary, &diff.old.verdicts->summaries)
		compare_old_summary(&diff, summary);
	if (diff.new.verdicts->failures_left_out)
		settle(add_change(comparison, &recording_measure, "verdicts"), OUTCOME_UNKNOWN,
		       "The new run has too many failures to compare them all.");
	if (!stored && new->trust_stored &&new->stored.fails_by_policy)
		settle(add_change(comparison, &recording_measure, "policy"), OUTCOME_UNKNOWN,
		       "The new run did not pass its policy, and the old one has no verdicts to compare with that. Give --policy to judge both alike.");
}
