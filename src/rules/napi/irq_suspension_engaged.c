// SPDX-License-Identifier: GPL-2.0-only
/*
 * Neither call counts nor interrupt counts show whether suspension works. So each link is
 * checked in turn, from the settings to who delivered the packets, and the first broken one
 * is the finding.
 */
#include <math.h>

#include "rules/napi/suspension_demands.h"
#include "util/text.h"
#include "util/units.h"

/* Where a preferring server is idle or elsewhere, background traffic must not raise an alarm. */
#define BUSY_PACKETS_PER_SECOND 500
#define MIN_BATCHES_TO_JUDGE 100
#define MIN_TIMEOUTS_TO_JUDGE 5

static bool nobody_prefers(struct trial *trial)
{
	struct finding *finding = trial->finding;
	bool busy = trial->packets >= MIN_PACKETS_TO_JUDGE &&
		    (!trial->queues->preferring ||
		     hearing_rate(trial->hearing, trial->packets) >= BUSY_PACKETS_PER_SECOND);

	if (trial->totals->suspends.value || trial->totals->batches.value)
		return false;
	if (!busy) {
		append(&finding->reason,
		       "This queue is set up to suspend, but had no traffic for an epoll set that prefers busy polling.");
		describe_wait(trial);
		return conclude(trial, RESULT_SKIP, "no_traffic");
	}
	blame_reader(trial);
	return true;
}

static bool never_suspends(struct trial *trial)
{
	if (trial->totals->suspends.value || trial->totals->suspended_ns.value)
		return false;
	append(&trial->finding->reason, "%s took %s of events, but no suspension was seen.",
	       poller_name(trial).text,
	       trial->totals->batches.value == 1 ? "one batch" : "batches");
	if (trial->settings->irq_suspend_timeout_ns.value <=
	    trial->settings->gro_flush_timeout_ns.value)
		append(&trial->finding->remedy,
		       "Set irq-suspend-timeout well above gro-flush-timeout.");
	else
		append(&trial->finding->remedy,
		       "Run for longer. If this stays, the kernel does not suspend as it should.");
	return conclude(trial, RESULT_UNKNOWN, "no_episodes");
}

static bool never_polls(struct trial *trial)
{
	const struct napi_activity *totals = trial->totals;

	if (totals->batches.value < MIN_BATCHES_TO_JUDGE || totals->polls_busy.value ||
	    totals->resumes_idle.value)
		return false;
	append(&trial->finding->reason,
	       "%s suspends this queue but never polls or resumes it, in %s batches.",
	       poller_name(trial).text, show_count(totals->batches.value).text);
	append(&trial->finding->remedy,
	       "Have it call epoll_wait with a timeout other than 0 and take every ready event: only a call that would block polls the queue.");
	return conclude(trial, RESULT_FAIL, "never_polls");
}

static bool mostly_timeouts(const struct napi_activity *totals, int64_t unseen)
{
	int64_t timeouts = add_clamped(totals->resumes_timeout.value, unseen);

	return timeouts >= MIN_TIMEOUTS_TO_JUDGE &&
	       timeouts > add_clamped(totals->resumes_idle.value, totals->resumes_deferral.value) &&
	       timeouts > totals->batches.value / 20;
}

/* A policy's own limit takes the place of this one. */
static bool judges_timeouts(const struct trial *trial)
{
	return !terms_number(hearing_terms(trial->hearing), MAX_SAFETY_TIMEOUT_SHARE).known;
}

static bool times_out(struct trial *trial)
{
	if (!judges_timeouts(trial) || !mostly_timeouts(trial->totals, 0))
		return false;
	append(&trial->finding->reason,
	       "The safety timer ended %s of %s: %s takes longer over a batch than the suspend timeout of %s.",
	       show_count(trial->totals->resumes_timeout.value).text,
	       show_counted(trial->totals->suspends.value, "episode").text, poller_name(trial).text,
	       show_duration(trial->settings->irq_suspend_timeout_ns.value).text);
	conclude(trial, RESULT_FAIL, "safety_timeouts");
	advise_on_timeouts(trial);
	return true;
}

/* At light load the application polls between nearly all batches, so this needs saturation. */
static bool deferral_wins(struct trial *trial)
{
	const struct napi_activity *totals = trial->totals;

	if (totals->batches.value < MIN_BATCHES_TO_JUDGE ||
	    totals->packets_busy_poll.value >= trial->packets / 10 ||
	    totals->polls_busy.value >= totals->batches.value / 10 ||
	    totals->resumes_deferral.value < totals->batches.value / 2)
		return false;
	append(&trial->finding->reason,
	       "%s is busy, but the %s deferral timer keeps taking the queue back before it polls.",
	       poller_name(trial).text,
	       show_duration(trial->settings->gro_flush_timeout_ns.value).text);
	append(&trial->finding->remedy,
	       "Raise gro-flush-timeout above the time that the application spends on one request.");
	return conclude(trial, RESULT_FAIL, "deferral_wins");
}

static bool engages(struct trial *trial)
{
	const struct napi_activity *totals = trial->totals;

	append(&trial->finding->reason,
	       "%s suspended this queue's interrupts %s, for %s in all. Episodes ended: %s.",
	       poller_name(trial).text, show_counted(totals->suspends.value, "time").text,
	       show_duration(totals->suspended_ns.value).text, activity_endings(totals).text);
	if (totals->packets_busy_poll.value < trial->packets / 2 &&
	    totals->resumes_idle.value >= totals->batches.value / 4)
		append(&trial->finding->reason,
		       " The load is light, so it falls back to interrupts, as designed.");
	return conclude(trial, RESULT_PASS, "engaged");
}

static void describe_delivery(const struct trial *trial)
{
	const struct napi_activity *totals = trial->totals;
	char **reason = &trial->finding->reason;

	if (!trial->packets)
		return;
	if (trial->packets == totals->packets_softirq.value && trial->packets > 1)
		append(reason, " All %s packets were delivered by softirq.",
		       show_count(trial->packets).text);
	else
		append(reason, " Of %s, %s came by busy poll.",
		       show_counted(trial->packets, "packet").text,
		       show_share(totals->packets_busy_poll.value, trial->packets).text);
	if (totals->packets_thread.value)
		append(reason, " The queue is threaded, and its NAPI thread delivered %s.",
		       show_count(totals->packets_thread.value).text);
}

/*
 * Episodes also begin and end while softirq delivers every packet. The proof is that busy polls
 * deliver, or that the application polls between its batches and so has caught up.
 */
static bool polls_prove_it(const struct trial *trial, int64_t lost_polls, int64_t lost_batches)
{
	const struct napi_activity *totals = trial->totals;
	double packets = (double)trial->packets, batches = (double)totals->batches.value;
	double polls = (double)totals->polls_busy.value + (double)totals->polls_softirq.value +
		       (double)totals->polls_thread.value;

	packets += (double)lost_polls * (polls ? fmax(packets / polls, 1) : 1);
	/* It takes a packet to make a batch, and most skipped runs are of other system calls. */
	batches = fmax(batches, fmin(batches + (double)lost_batches, packets));
	return (double)totals->packets_busy_poll.value >= packets / 10 ||
	       (totals->polls_busy.value && (double)totals->polls_busy.value >= batches / 4);
}

static void require_traffic_and_polls(struct trial *trial)
{
	int64_t lost_polls = hearing_lost(trial->hearing, "napi.polls");
	int64_t lost_batches = hearing_lost(trial->hearing, "napi.batches");
	struct finding *finding = trial->finding;

	if (trial->packets < MIN_PACKETS_TO_JUDGE) {
		append(&finding->reason, " It takes %d packets to show that suspension works.",
		       MIN_PACKETS_TO_JUDGE);
		conclude(trial, RESULT_SKIP, "no_traffic");
		if (add_clamped(trial->packets, lost_polls) >= MIN_PACKETS_TO_JUDGE)
			doubt_finding(finding, lost_polls);
	} else if (!polls_prove_it(trial, 0, 0)) {
		append(&finding->reason,
		       " It busy polled %s in %s batches, so nothing shows that suspension works here.",
		       show_counted(trial->totals->polls_busy.value, "time").text,
		       show_count(trial->totals->batches.value).text);
		append(&finding->remedy,
		       "Only an epoll_wait that would block polls the queue, so turn off any spinning with a timeout of 0. Then check again, for longer and under load.");
		conclude(trial, RESULT_UNKNOWN, "few_busy_polls");
	} else if (!polls_prove_it(trial, lost_polls, lost_batches)) {
		doubt_finding(finding, lost_polls > lost_batches ? lost_polls : lost_batches);
	}
}

/* No link was broken, which is not yet a proof. A policy's own share takes the place of ours. */
static void require_proof(struct trial *trial)
{
	if (!terms_number(hearing_terms(trial->hearing), MIN_BUSY_POLL_SHARE).value)
		require_traffic_and_polls(trial);
	if (trial->finding->result != RESULT_PASS ||
	    !same_text(hearing_signal(trial->hearing, "napi.epoll_sets"), SIGNAL_MISSING) ||
	    !queues_share_poller(trial->queues, trial->history))
		return;
	append(&trial->finding->reason,
	       " Its epoll set also took events from another queue, and the set's sockets could not be listed to see whether it holds both at once.");
	append(&trial->finding->remedy,
	       "Run slowpath in the host's pid namespace, on a kernel with BTF.");
	conclude(trial, RESULT_UNKNOWN, "sets_unseen");
}

/* Findings that rest on settings stand whatever was lost; those that rest on counts may not. */
static void weigh_losses(const struct trial *trial, bool (*link)(struct trial *trial))
{
	int64_t episodes = hearing_lost(trial->hearing, "napi.suspension"),
		polls = hearing_lost(trial->hearing, "napi.polls");
	int64_t lost = 0;

	if (link == nobody_prefers)
		lost = trial->finding->result == RESULT_FAIL ? episodes : polls;
	else if (link == never_polls || link == deferral_wins)
		lost = polls;
	else if (link == times_out && episodes >= trial->totals->resumes_timeout.value -
							  trial->totals->resumes_idle.value -
							  trial->totals->resumes_deferral.value)
		lost = episodes;
	else if (link == engages && trial->finding->result != RESULT_UNKNOWN &&
		 judges_timeouts(trial) && mostly_timeouts(trial->totals, episodes))
		lost = episodes;
	if (lost)
		doubt_finding(trial->finding, lost);
}

/* The present settings, unless a job put the old ones back when it was done. */
static const struct stretch *stretch_to_judge(const struct queue_history *history, bool demanded)
{
	const struct stretch *current = &history->current;

	if (!history->earlier.settings || stretch_has_traffic(current) ||
	    (demanded && activity_packets(current->totals) >= MIN_PACKETS_TO_JUDGE) ||
	    (lacks_deferral(current->settings) && !history->removed))
		return current;
	return &history->earlier;
}

static bool judge_queue(const struct queues *queues, const struct queue_history *history,
			struct hearing *hearing)
{
	static bool (*const links[])(struct trial *trial) = {
		judge_setup, nobody_prefers, never_suspends, never_polls,
		times_out,   deferral_wins,  engages,
	};
	const struct terms *terms = hearing_terms(hearing);
	const struct stretch *stretch = stretch_to_judge(history, suspension_demanded(terms));
	bool (*link)(struct trial *trial) = judge_untuned;
	struct trial trial;

	if (open_trial(&trial, queues, history, stretch, hearing)) {
		for (size_t i = 0; !(link = links[i])(&trial);)
			i++;
	} else if (!suspension_demanded(terms) || !judge_untuned(&trial)) {
		return false;
	}
	describe_delivery(&trial);
	weigh_shares(&trial, terms);
	if (link == engages && trial.finding->result == RESULT_PASS)
		require_proof(&trial);
	if (link == engages && trial.finding->result == RESULT_PASS &&
	    trial.totals->resumes_timeout.value)
		advise_on_timeouts(&trial);
	if (history->earlier.settings)
		append(&trial.finding->reason,
		       " The settings changed during the run, and this judges the %s.",
		       stretch == &history->current ? "latest" : "last that had traffic");
	add_evidence(trial.finding, "packets", NUM(trial.packets));
	add_evidence(trial.finding, "packets_busy_poll",
		     NUM(trial.totals->packets_busy_poll.value));
	add_evidence(trial.finding, "suspends", trial.totals->suspends);
	add_evidence(trial.finding, "resumes_timeout", trial.totals->resumes_timeout);
	weigh_losses(&trial, link);
	return true;
}

static void judge_queues(const struct queues *queues, struct hearing *hearing)
{
	const struct terms *terms = hearing_terms(hearing);
	bool judged = judge_sets_without_queue(queues, hearing);
	int64_t covered = 0;

	table_for_each(struct queue_history, history, &queues->histories) {
		if (!terms_cover_queue(terms, &history->current.settings->queue))
			continue;
		covered++;
		judged |= judge_queue(queues, history, hearing);
	}
	judged |= judge_unseen_queues(queues, hearing);
	if (!judged && suspension_demanded(terms))
		judge_unmet_demand(hearing, covered);
	else if (!judged)
		judge_nothing(queues, hearing);
}

static void judge(void *state, struct hearing *hearing)
{
	const struct queues *queues = state;
	struct finding *finding;

	if (judge_kernel_support(hearing))
		return;
	if (same_text(hearing_signal(hearing, "napi.polls"), SIGNAL_MISSING) ||
	    same_text(hearing_signal(hearing, "napi.batches"), SIGNAL_MISSING)) {
		finding = add_finding(hearing, RESULT_UNKNOWN, "all queues");
		append(&finding->reason, "Polls or batches could not be watched.");
		append(&finding->remedy, "The first lines of slowpath trace --probe napi say why.");
	} else {
		judge_queues(queues, hearing);
	}
}

const struct rule irq_suspension_engaged_rule = {
	.name = "irq-suspension-engaged",
	.help = "IRQ suspension engages on each queue that is set up for it",
	.signal = "napi.suspension",
	.selectors = BY_PROCESS | BY_QUEUE,
	.parameters = {
		{ "min_busy_poll_share", PARAMETER_SHARE, "of each queue's packets" },
		{ "max_safety_timeout_share", PARAMETER_SHARE, "of each queue's episodes" },
	},
	.sees_all = true,
	.state_size = sizeof(struct queues),
	.observe = queues_observe,
	.judge = judge,
	.release = queues_release,
};
