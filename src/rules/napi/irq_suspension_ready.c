// SPDX-License-Identifier: GPL-2.0-only
/* doctor's view of suspension: the links that can be judged without watching traffic. */
#include "rules/napi/queue_check.h"
#include "util/text.h"
#include "util/units.h"

static void check_readers(struct queue_check *check, bool sets_seen)
{
	struct finding *finding = check->finding;

	if (check->history->preferring) {
		append(&finding->reason,
		       "%s prefers busy polling, and this queue defers interrupts and suspends them for up to %s. slowpath check --probe napi shows whether that engages under load.",
		       poller_name(check).text,
		       show_duration(check->settings->irq_suspend_timeout_ns.value).text);
		conclude(check, RESULT_PASS, "ready");
	} else if (!sets_seen) {
		append(&finding->reason,
		       "This queue is set up to suspend, but the epoll sets that read it could not be seen.");
		conclude(check, RESULT_UNKNOWN, "sets_unseen");
	} else if (check->history->indifferent && !check->queues->preferring) {
		explain_reader(check);
	} else {
		append(&finding->reason,
		       "This queue is set up to suspend, and no epoll set that prefers busy polling has received from it yet.");
		describe_wait(check);
		conclude(check, RESULT_SKIP, "no_traffic");
	}
}

static void evaluate(void *state, struct evaluation *evaluation)
{
	bool sets_seen = same_text(evaluation_signal(evaluation, "napi.epoll_sets"), "scan"),
	     judged;
	const struct queues *queues = state;
	struct queue_check check;

	if (check_kernel_support(evaluation))
		return;
	judged = check_sets_without_queue(queues, evaluation);
	hash_map_for_each(struct queue_history, history, &queues->histories) {
		if (history->removed ||
		    !start_queue_check(&check, queues, history, &history->current, evaluation))
			continue;
		judged = true;
		if (!check_setup(&check))
			check_readers(&check, sets_seen);
	}
	judged |= check_unseen_queues(queues, evaluation);
	if (!judged && sets_seen)
		check_nothing(queues, evaluation);
	else if (!judged)
		append(&add_finding(evaluation, RESULT_UNKNOWN, "all queues")->reason,
		       "No queue that could be read has a suspend timeout, and epoll sets could not be seen.");
}

const struct rule irq_suspension_ready_rule = {
	.name = "irq-suspension-ready",
	.help = "epoll sets, sockets and queues meant for IRQ suspension are set up correctly",
	.state_size = sizeof(struct queues),
	.observe = queues_observe,
	.evaluate = evaluate,
	.release = queues_release,
};
