// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/suspension_demands.h"

#include "rules/napi/tune_command.h"
#include "util/text.h"
#include "util/units.h"

/* The most that one unseen poll is taken to have delivered. */
#define NAPI_POLL_WEIGHT 64

bool suspension_demanded(const struct rule_instance *instance)
{
	return selector_keys(&instance->entry.selector) ||
	       instance_number(instance, MIN_BUSY_POLL_SHARE).value;
}

bool check_untuned(struct queue_check *check)
{
	const struct napi_epoll *reader = check->history->indifferent;

	if (check->packets < MIN_PACKETS_FOR_VERDICT)
		return false;
	begin_finding(check);
	append(&check->finding->reason,
	       "This queue has no suspend timeout, and no epoll set that prefers busy polling reads it.");
	append_tune_command(&check->finding->remedy, &check->settings->queue,
			    reader ? &reader->process : NULL);
	append(&check->finding->remedy, " --mode suspend%s", reader ? "" : " --comm SERVER");
	return conclude(check, RESULT_FAIL, "not_set_up");
}

void check_unmet_demand(struct evaluation *evaluation, int64_t covered)
{
	const struct rule_instance *instance = evaluation_instance(evaluation);
	struct finding *finding = add_finding(evaluation, RESULT_SKIP, "%s",
					      instance_subject(instance, "all queues").text);

	if (covered) {
		append(&finding->reason,
		       "No queue there received %d packets, or is set up to suspend.",
		       MIN_PACKETS_FOR_VERDICT);
	} else if (selector_keys(&instance->entry.selector) & BY_PROCESS) {
		append(&finding->reason,
		       "None of its epoll sets prefers busy polling on a queue, or reads one that has a suspend timeout.");
		append(&finding->remedy,
		       "Set it up with slowpath tune --mode suspend, and check under load.");
	} else {
		explain_no_queue(finding, &instance->entry.selector);
	}
}

static bool below(int64_t part, int64_t whole, int64_t share)
{
	return (__int128)part * SHARE_WHOLE < (__int128)whole * share;
}

static bool above(int64_t part, int64_t whole, int64_t share)
{
	return (__int128)part * SHARE_WHOLE > (__int128)whole * share;
}

static void weigh_busy_poll_share(struct queue_check *check, int64_t least)
{
	int64_t lost = evaluation_lost(check->evaluation, "napi.polls");
	int64_t unseen = lost > INT64_MAX / NAPI_POLL_WEIGHT ? INT64_MAX : lost * NAPI_POLL_WEIGHT;
	int64_t busy = check->totals->packets_busy_poll.value;
	int64_t most_packets = add_clamped(check->packets, unseen);
	struct finding *finding = check->finding;
	bool failed = below(busy, check->packets, least);

	if (check->packets < MIN_PACKETS_FOR_VERDICT) {
		append(&finding->reason, " At least %d packets are needed to judge the share.",
		       MIN_PACKETS_FOR_VERDICT);
		conclude(check, RESULT_SKIP, "no_traffic");
		return;
	}
	append(&finding->reason, " The policy asks for at least %s.", show_fraction(least).text);
	if (failed) {
		replace_text(
			&finding->remedy,
			"Under load, raise gro-flush-timeout above the time that one request takes, with slowpath tune. At light load a low share is by design.");
		conclude(check, RESULT_FAIL, "low_busy_poll_share");
	} else {
		finding->result = RESULT_PASS;
	}
	if (failed != below(add_clamped(busy, failed ? unseen : 0), most_packets, least))
		doubt_finding(finding, lost);
}

static void weigh_timeout_share(struct queue_check *check, int64_t most)
{
	const struct napi_activity *totals = check->totals;
	int64_t lost = evaluation_lost(check->evaluation, "napi.suspension");
	int64_t timeouts = totals->resumes_timeout.value;
	/* An episode can have begun before the run. */
	int64_t episodes = totals->suspends.value > timeouts ? totals->suspends.value : timeouts;
	bool failed = above(timeouts, episodes, most);

	if (!episodes)
		return;
	append(&check->finding->reason,
	       " The safety timer ended %s of episodes, against a limit of %s.",
	       show_share(timeouts, episodes).text, show_fraction(most).text);
	if (failed) {
		conclude(check, RESULT_FAIL, "safety_timeouts");
		advise_on_timeouts(check);
	}
	if (failed !=
	    above(add_clamped(timeouts, failed ? 0 : lost), add_clamped(episodes, lost), most))
		doubt_finding(check->finding, lost);
}

void weigh_shares(struct queue_check *check, const struct rule_instance *instance)
{
	struct num least = instance_number(instance, MIN_BUSY_POLL_SHARE);
	struct num most = instance_number(instance, MAX_SAFETY_TIMEOUT_SHARE);
	struct finding *finding = check->finding;
	enum result before = finding->result;

	if (least.value && before == RESULT_FAIL)
		append(&finding->reason, " The policy asks for at least %s by busy poll.",
		       show_fraction(least.value).text);
	else if (least.value &&
		 (before == RESULT_PASS ||
		  (before == RESULT_SKIP && check->packets >= MIN_PACKETS_FOR_VERDICT)))
		weigh_busy_poll_share(check, least.value);
	if (most.known && before == RESULT_PASS && finding->result != RESULT_FAIL)
		weigh_timeout_share(check, most.value);
}
