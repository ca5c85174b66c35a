// SPDX-License-Identifier: GPL-2.0-only
/*
 * Neither call counts nor interrupt counts show whether suspension works. So each link is
 * checked in turn, from the settings to who delivered the packets, and the first broken one
 * is the finding.
 */
#include "rules/napi/engaged.h"
#include "rules/napi/suspension_demands.h"
#include "util/text.h"
#include "util/units.h"

/* Where a preferring server is idle or elsewhere, background traffic must not raise an alarm. */
#define BUSY_PACKETS_PER_SECOND 500
#define MIN_BATCHES_FOR_VERDICT 100
#define MIN_TIMEOUTS_FOR_VERDICT 5

static bool nobody_prefers(struct queue_check *check)
{
	struct finding *finding = check->finding;
	bool busy = check->packets >= MIN_PACKETS_FOR_VERDICT &&
		    (!check->queues->preferring ||
		     evaluation_rate(check->evaluation, check->packets) >= BUSY_PACKETS_PER_SECOND);

	if (check->totals->suspends.value || check->totals->batches.value)
		return false;
	if (!busy) {
		append(&finding->reason,
		       "This queue is set up to suspend, but had no traffic for an epoll set that prefers busy polling.");
		describe_wait(check);
		return conclude(check, RESULT_SKIP, "no_traffic");
	}
	explain_reader(check);
	return true;
}

static bool never_suspends(struct queue_check *check)
{
	if (was_suspended(check->totals))
		return false;
	append(&check->finding->reason, "%s took %s of events, but no suspension was seen.",
	       poller_name(check).text,
	       check->totals->batches.value == 1 ? "one batch" : "batches");
	if (check->settings->irq_suspend_timeout_ns.value <=
	    check->settings->gro_flush_timeout_ns.value)
		append(&check->finding->remedy,
		       "Set irq-suspend-timeout well above gro-flush-timeout.");
	else
		append(&check->finding->remedy,
		       "Run for longer. If this stays, the kernel does not suspend as it should.");
	return conclude(check, RESULT_UNKNOWN, "no_episodes");
}

static bool never_polls(struct queue_check *check)
{
	const struct napi_activity *totals = check->totals;

	if (totals->batches.value < MIN_BATCHES_FOR_VERDICT || totals->polls_busy.value ||
	    totals->resumes_idle.value)
		return false;
	append(&check->finding->reason,
	       "%s suspends this queue but never polls or resumes it, in %s batches.",
	       poller_name(check).text, show_count(totals->batches.value).text);
	append(&check->finding->remedy,
	       "Have it call epoll_wait with a timeout other than 0 and take every ready event: only a call that would block polls the queue.");
	return conclude(check, RESULT_FAIL, "never_polls");
}

static bool mostly_timeouts(const struct napi_activity *totals, int64_t unseen)
{
	int64_t timeouts = add_clamped(totals->resumes_timeout.value, unseen);

	return timeouts >= MIN_TIMEOUTS_FOR_VERDICT &&
	       timeouts > add_clamped(totals->resumes_idle.value, totals->resumes_deferral.value) &&
	       timeouts > totals->batches.value / 20;
}

/* A policy's own limit takes the place of this one. */
static bool limits_timeouts(const struct queue_check *check)
{
	return !instance_number(evaluation_instance(check->evaluation), MAX_SAFETY_TIMEOUT_SHARE)
			.known;
}

static bool times_out(struct queue_check *check)
{
	if (!limits_timeouts(check) || !mostly_timeouts(check->totals, 0))
		return false;
	append(&check->finding->reason,
	       "The safety timer ended %s of %s: %s takes longer to process a batch than the suspend timeout of %s.",
	       show_count(check->totals->resumes_timeout.value).text,
	       show_counted(check->totals->suspends.value, "episode").text, poller_name(check).text,
	       show_duration(check->settings->irq_suspend_timeout_ns.value).text);
	conclude(check, RESULT_FAIL, "safety_timeouts");
	advise_on_timeouts(check);
	return true;
}

/* At light load the application polls between nearly all batches, so this needs saturation. */
static bool deferral_wins(struct queue_check *check)
{
	const struct napi_activity *totals = check->totals;

	if (totals->batches.value < MIN_BATCHES_FOR_VERDICT ||
	    totals->packets_busy_poll.value >= check->packets / 10 ||
	    totals->polls_busy.value >= totals->batches.value / 10 ||
	    totals->resumes_deferral.value < totals->batches.value / 2)
		return false;
	append(&check->finding->reason,
	       "%s is busy, but the %s deferral timer keeps firing before it polls, which ends the suspension.",
	       poller_name(check).text,
	       show_duration(check->settings->gro_flush_timeout_ns.value).text);
	append(&check->finding->remedy,
	       "Raise gro-flush-timeout above the time that the application spends on one request.");
	return conclude(check, RESULT_FAIL, "deferral_wins");
}

static bool engages(struct queue_check *check)
{
	const struct napi_activity *totals = check->totals;

	append(&check->finding->reason,
	       "%s suspended this queue's interrupts %s, for %s in all. Episodes ended: %s.",
	       poller_name(check).text, show_counted(totals->suspends.value, "time").text,
	       show_duration(totals->suspended_ns.value).text, activity_endings(totals).text);
	if (totals->packets_busy_poll.value < check->packets / 2 &&
	    totals->resumes_idle.value >= totals->batches.value / 4)
		append(&check->finding->reason,
		       " The load is light, so it falls back to interrupts, as designed.");
	return conclude(check, RESULT_PASS, "engaged");
}

static void describe_delivery(const struct queue_check *check)
{
	const struct napi_activity *totals = check->totals;
	char **reason = &check->finding->reason;

	if (!check->packets)
		return;
	if (check->packets == totals->packets_softirq.value && check->packets > 1)
		append(reason, " All %s packets were delivered by softirq.",
		       show_count(check->packets).text);
	else
		append(reason, " Of %s, %s came by busy poll.",
		       show_counted(check->packets, "packet").text,
		       show_share(totals->packets_busy_poll.value, check->packets).text);
	if (totals->packets_thread.value)
		append(reason, " The queue is threaded, and its NAPI thread delivered %s.",
		       show_count(totals->packets_thread.value).text);
}

static void require_traffic_and_polls(struct queue_check *check)
{
	int64_t lost_polls = evaluation_lost(check->evaluation, "napi.polls");
	int64_t lost_batches = evaluation_lost(check->evaluation, "napi.batches");
	struct finding *finding = check->finding;

	if (check->packets < MIN_PACKETS_FOR_VERDICT) {
		append(&finding->reason,
		       " At least %d packets are needed to show that suspension works.",
		       MIN_PACKETS_FOR_VERDICT);
		conclude(check, RESULT_SKIP, "no_traffic");
		if (add_clamped(check->packets, lost_polls) >= MIN_PACKETS_FOR_VERDICT)
			doubt_finding(finding, lost_polls);
	} else if (!suspension_engaged(check->totals, 0, 0)) {
		append(&finding->reason,
		       " It busy polled %s in %s batches, so nothing shows that suspension works here.",
		       show_counted(check->totals->polls_busy.value, "time").text,
		       show_count(check->totals->batches.value).text);
		append(&finding->remedy,
		       "Only an epoll_wait that would block polls the queue, so turn off any spinning with a timeout of 0. Then check again, for longer and under load.");
		conclude(check, RESULT_UNKNOWN, "few_busy_polls");
	} else if (!suspension_engaged(check->totals, lost_polls, lost_batches)) {
		doubt_finding(finding, lost_polls > lost_batches ? lost_polls : lost_batches);
	}
}

/* No link was broken, which is not yet a proof. A policy's own share takes the place of ours. */
static void require_proof(struct queue_check *check)
{
	if (!instance_number(evaluation_instance(check->evaluation), MIN_BUSY_POLL_SHARE).value)
		require_traffic_and_polls(check);
	if (check->finding->result != RESULT_PASS ||
	    !same_text(evaluation_signal(check->evaluation, "napi.epoll_sets"), SIGNAL_MISSING) ||
	    !queues_share_poller(check->queues, check->history))
		return;
	append(&check->finding->reason,
	       " Its epoll set also took events from another queue, and the set's sockets could not be listed to see whether it holds both at once.");
	append(&check->finding->remedy,
	       "Run slowpath in the host's pid namespace, on a kernel with BTF.");
	conclude(check, RESULT_UNKNOWN, "sets_unseen");
}

/* Findings that rest on settings stand whatever was lost; those that rest on counts may not. */
static void weigh_losses(const struct queue_check *check, bool (*link)(struct queue_check *check))
{
	int64_t episodes = evaluation_lost(check->evaluation, "napi.suspension"),
		polls = evaluation_lost(check->evaluation, "napi.polls");
	int64_t lost = 0;

	if (link == nobody_prefers)
		lost = check->finding->result == RESULT_FAIL ? episodes : polls;
	else if (link == never_polls || link == deferral_wins)
		lost = polls;
	else if (link == times_out && episodes >= check->totals->resumes_timeout.value -
							  check->totals->resumes_idle.value -
							  check->totals->resumes_deferral.value)
		lost = episodes;
	else if (link == engages && check->finding->result != RESULT_UNKNOWN &&
		 limits_timeouts(check) && mostly_timeouts(check->totals, episodes))
		lost = episodes;
	if (lost)
		doubt_finding(check->finding, lost);
}

/* The present settings, unless a job put the old ones back when it was done. */
static const struct stretch *stretch_to_check(const struct queue_history *history, bool demanded)
{
	const struct stretch *current = &history->current;

	if (!history->earlier.settings || stretch_has_traffic(current) ||
	    (demanded && activity_packets(current->totals) >= MIN_PACKETS_FOR_VERDICT) ||
	    (lacks_deferral(current->settings) && !history->removed))
		return current;
	return &history->earlier;
}

static bool check_queue(const struct queues *queues, const struct queue_history *history,
			struct evaluation *evaluation)
{
	static bool (*const links[])(struct queue_check *check) = {
		check_setup, nobody_prefers, never_suspends, never_polls,
		times_out,   deferral_wins,  engages,
	};
	const struct rule_instance *instance = evaluation_instance(evaluation);
	const struct stretch *stretch = stretch_to_check(history, suspension_demanded(instance));
	bool (*link)(struct queue_check *check) = check_untuned;
	struct queue_check check;

	if (start_queue_check(&check, queues, history, stretch, evaluation)) {
		for (size_t i = 0; !(link = links[i])(&check);)
			i++;
	} else if (!suspension_demanded(instance) || !check_untuned(&check)) {
		return false;
	}
	describe_delivery(&check);
	weigh_shares(&check, instance);
	if (link == engages && check.finding->result == RESULT_PASS)
		require_proof(&check);
	if (link == engages && check.finding->result == RESULT_PASS &&
	    check.totals->resumes_timeout.value)
		advise_on_timeouts(&check);
	if (history->earlier.settings)
		append(&check.finding->reason,
		       " The settings changed during the run, and this verdict is about the %s.",
		       stretch == &history->current ? "latest" : "last that had traffic");
	add_evidence(check.finding, "packets", NUM(check.packets));
	add_evidence(check.finding, "packets_busy_poll",
		     NUM(check.totals->packets_busy_poll.value));
	add_evidence(check.finding, "suspends", check.totals->suspends);
	add_evidence(check.finding, "resumes_timeout", check.totals->resumes_timeout);
	weigh_losses(&check, link);
	return true;
}

static void check_queues(const struct queues *queues, struct evaluation *evaluation)
{
	const struct rule_instance *instance = evaluation_instance(evaluation);
	bool judged = check_sets_without_queue(queues, evaluation);
	int64_t covered = 0;

	hash_map_for_each(struct queue_history, history, &queues->histories) {
		if (!instance_covers_queue(instance, &history->current.settings->queue))
			continue;
		covered++;
		judged |= check_queue(queues, history, evaluation);
	}
	judged |= check_unseen_queues(queues, evaluation);
	if (!judged && suspension_demanded(instance))
		check_unmet_demand(evaluation, covered);
	else if (!judged)
		check_nothing(queues, evaluation);
}

static void evaluate(void *state, struct evaluation *evaluation)
{
	const struct queues *queues = state;
	struct finding *finding;

	if (check_kernel_support(evaluation))
		return;
	if (same_text(evaluation_signal(evaluation, "napi.polls"), SIGNAL_MISSING) ||
	    same_text(evaluation_signal(evaluation, "napi.batches"), SIGNAL_MISSING)) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "all queues");
		append(&finding->reason, "Polls or batches could not be watched.");
		append(&finding->remedy, "The first lines of slowpath trace --probe napi say why.");
	} else {
		check_queues(queues, evaluation);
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
	.evaluate = evaluate,
	.release = queues_release,
};
