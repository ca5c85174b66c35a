// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/suspension_demands.h"

#include "rules/napi/tune_command.h"
#include "util/text.h"
#include "util/units.h"

/* The most that one unseen poll is taken to have delivered. */
#define NAPI_POLL_WEIGHT 64

bool suspension_demanded(const struct terms *terms)
{
	return selector_keys(&terms->clause.selector) ||
	       terms_number(terms, MIN_BUSY_POLL_SHARE).value;
}

bool judge_untuned(struct trial *trial)
{
	const struct napi_epoll *reader = trial->history->indifferent;

	if (trial->packets < MIN_PACKETS_TO_JUDGE)
		return false;
	begin_finding(trial);
	append(&trial->finding->reason,
	       "This queue has no suspend timeout, and no epoll set that prefers busy polling reads it.");
	append_tune_command(&trial->finding->remedy, &trial->settings->queue,
			    reader ? &reader->process : NULL);
	append(&trial->finding->remedy, " --mode suspend%s", reader ? "" : " --comm SERVER");
	return conclude(trial, RESULT_FAIL, "not_set_up");
}

void judge_unmet_demand(struct hearing *hearing, int64_t covered)
{
	const struct terms *terms = hearing_terms(hearing);
	struct finding *finding =
		add_finding(hearing, RESULT_SKIP, "%s", terms_subject(terms, "all queues").text);

	if (covered) {
		append(&finding->reason,
		       "No queue there received %d packets, or is set up to suspend.",
		       MIN_PACKETS_TO_JUDGE);
	} else if (selector_keys(&terms->clause.selector) & BY_PROCESS) {
		append(&finding->reason,
		       "None of its epoll sets prefers busy polling on a queue, or reads one that has a suspend timeout.");
		append(&finding->remedy,
		       "Set it up with slowpath tune --mode suspend, and check under load.");
	} else {
		explain_no_queue(finding, &terms->clause.selector);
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

static void weigh_busy_poll_share(struct trial *trial, int64_t least)
{
	int64_t lost = hearing_lost(trial->hearing, "napi.polls");
	int64_t unseen = lost > INT64_MAX / NAPI_POLL_WEIGHT ? INT64_MAX : lost * NAPI_POLL_WEIGHT;
	int64_t busy = trial->totals->packets_busy_poll.value;
	int64_t most_packets = add_clamped(trial->packets, unseen);
	struct finding *finding = trial->finding;
	bool failed = below(busy, trial->packets, least);

	if (trial->packets < MIN_PACKETS_TO_JUDGE) {
		append(&finding->reason, " A share takes %d packets to judge.",
		       MIN_PACKETS_TO_JUDGE);
		conclude(trial, RESULT_SKIP, "no_traffic");
		return;
	}
	append(&finding->reason, " The policy asks for at least %s.", show_fraction(least).text);
	if (failed) {
		replace_text(
			&finding->remedy,
			"Under load, raise gro-flush-timeout above the time that one request takes, with slowpath tune. At light load a low share is by design.");
		conclude(trial, RESULT_FAIL, "low_busy_poll_share");
	} else {
		finding->result = RESULT_PASS;
	}
	if (failed != below(add_clamped(busy, failed ? unseen : 0), most_packets, least))
		doubt_finding(finding, lost);
}

static void weigh_timeout_share(struct trial *trial, int64_t most)
{
	const struct napi_activity *totals = trial->totals;
	int64_t lost = hearing_lost(trial->hearing, "napi.suspension");
	int64_t timeouts = totals->resumes_timeout.value;
	/* An episode can have begun before the run. */
	int64_t episodes = totals->suspends.value > timeouts ? totals->suspends.value : timeouts;
	bool failed = above(timeouts, episodes, most);

	if (!episodes)
		return;
	append(&trial->finding->reason,
	       " The safety timer ended %s of episodes, against a limit of %s.",
	       show_share(timeouts, episodes).text, show_fraction(most).text);
	if (failed) {
		conclude(trial, RESULT_FAIL, "safety_timeouts");
		advise_on_timeouts(trial);
	}
	if (failed !=
	    above(add_clamped(timeouts, failed ? 0 : lost), add_clamped(episodes, lost), most))
		doubt_finding(trial->finding, lost);
}

void weigh_shares(struct trial *trial, const struct terms *terms)
{
	struct num least = terms_number(terms, MIN_BUSY_POLL_SHARE);
	struct num most = terms_number(terms, MAX_SAFETY_TIMEOUT_SHARE);
	struct finding *finding = trial->finding;
	enum result before = finding->result;

	if (least.value && before == RESULT_FAIL)
		append(&finding->reason, " The policy asks for at least %s by busy poll.",
		       show_fraction(least.value).text);
	else if (least.value && (before == RESULT_PASS ||
				 (before == RESULT_SKIP && trial->packets >= MIN_PACKETS_TO_JUDGE)))
		weigh_busy_poll_share(trial, least.value);
	if (most.known && before == RESULT_PASS && finding->result != RESULT_FAIL)
		weigh_timeout_share(trial, most.value);
}
