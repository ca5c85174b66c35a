// SPDX-License-Identifier: GPL-2.0-only
/* doctor's view of suspension: the links that can be judged without watching traffic. */
#include "rules/napi/queue_check.h"
#include "util/text.h"
#include "util/units.h"

static void judge_readers(struct trial *trial, bool sets_seen)
{
	struct finding *finding = trial->finding;

	if (trial->history->preferring) {
		append(&finding->reason,
		       "%s prefers busy polling, and this queue defers interrupts and suspends them for up to %s. slowpath check --probe napi shows whether that engages under load.",
		       poller_name(trial).text,
		       show_duration(trial->settings->irq_suspend_timeout_ns.value).text);
		conclude(trial, RESULT_PASS, "ready");
	} else if (!sets_seen) {
		append(&finding->reason,
		       "This queue is set up to suspend, but the epoll sets that read it could not be seen.");
		conclude(trial, RESULT_UNKNOWN, "sets_unseen");
	} else if (trial->history->indifferent && !trial->queues->preferring) {
		blame_reader(trial);
	} else {
		append(&finding->reason,
		       "This queue is set up to suspend, and no epoll set that prefers busy polling has received from it yet.");
		describe_wait(trial);
		conclude(trial, RESULT_SKIP, "no_traffic");
	}
}

static void judge(void *state, struct hearing *hearing)
{
	bool sets_seen = same_text(hearing_signal(hearing, "napi.epoll_sets"), "scan"), judged;
	const struct queues *queues = state;
	struct trial trial;

	if (judge_kernel_support(hearing))
		return;
	judged = judge_sets_without_queue(queues, hearing);
	table_for_each(struct queue_history, history, &queues->histories) {
		if (history->removed ||
		    !open_trial(&trial, queues, history, &history->current, hearing))
			continue;
		judged = true;
		if (!judge_setup(&trial))
			judge_readers(&trial, sets_seen);
	}
	judged |= judge_unseen_queues(queues, hearing);
	if (!judged && sets_seen)
		judge_nothing(queues, hearing);
	else if (!judged)
		append(&add_finding(hearing, RESULT_UNKNOWN, "all queues")->reason,
		       "No queue that could be read has a suspend timeout, and epoll sets could not be seen.");
}

const struct rule irq_suspension_ready_rule = {
	.name = "irq-suspension-ready",
	.help = "epoll sets, sockets and queues that are meant to suspend IRQs fit together",
	.state_size = sizeof(struct queues),
	.observe = queues_observe,
	.judge = judge,
	.release = queues_release,
};
