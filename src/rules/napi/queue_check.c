// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/queue_check.h"

#include "record/workload.h"
#include "rules/napi/suspension_demands.h"
#include "rules/napi/tune_command.h"
#include "util/text.h"
#include "util/units.h"

/* Deferral of tens of microseconds is the usual recipe, and harms nobody. */
#define MAX_UNPOLLED_WAIT_NS NSEC_PER_MSEC

struct text512 poller_name(const struct queue_check *check)
{
	const struct napi_epoll *set = check->history->preferring;

	return set ? process_name(&set->process) : (struct text512){ "The application" };
}

/* Start a remedy's command for this queue, and its poller if it has one. */
static char **advise_tuning(struct queue_check *check, const char *lead)
{
	const struct napi_epoll *set = check->history->preferring;

	append(&check->finding->remedy, "%s", lead);
	append_tune_command(&check->finding->remedy, &check->settings->queue,
			    set ? &set->process : NULL);
	return &check->finding->remedy;
}

bool conclude(struct queue_check *check, enum result result, const char *cause)
{
	check->finding->result = result;
	add_evidence_text(check->finding, "cause", cause);
	return true;
}

static bool thread_busy_polls(struct queue_check *check)
{
	if (!same_text(check->settings->threaded, "busy_poll"))
		return false;
	append(&check->finding->reason,
	       "A NAPI thread busy polls this queue all the time, so there is nothing to suspend.");
	return conclude(check, RESULT_SKIP, "threaded_busy_poll");
}

static bool set_spans_queues(struct queue_check *check)
{
	const struct napi_epoll *set = check->history->spanning;

	if (!set || (set->busy_poll_usecs.value && !check->settings->irq_suspend_timeout_ns.value))
		return false;
	append(&check->finding->reason,
	       "%s holds sockets from %s in epoll fd %" PRId64
	       ". A set polls only the queue of its latest event, so the previous queue stays suspended until its timer fires.",
	       process_name(&set->process).text, show_counted(set->queues.value, "queue").text,
	       set->fd.value);
	append(&check->finding->remedy,
	       "Give each queue an epoll set of its own: partition the sockets by getsockopt(SO_INCOMING_NAPI_ID), or steer the server's flows to one queue.");
	add_evidence(check->finding, "queues", set->queues);
	return conclude(check, RESULT_FAIL, "set_spans_queues");
}

static bool settings_were_lost(struct queue_check *check)
{
	const struct napi_settings *old = queues_predecessor(check->queues, check->history);
	char **remedy;

	if (!old)
		return false;
	append(&check->finding->reason,
	       "NAPI %" PRId64 " replaced NAPI %" PRId64
	       ", as when a link bounces or its queues are rebuilt, and the old one's settings were lost. They were %s, and are now %s.",
	       check->napi_id, old->queue.napi_id.value, tuning_name(old).text,
	       tuning_name(check->settings).text);
	remedy = advise_tuning(
		check, "This driver does not keep them, so set them whenever the link comes up: ");
	append_tunable(remedy, TUNE_DEFER_HARD_IRQS, old->defer_hard_irqs.value);
	append_tunable(remedy, TUNE_GRO_FLUSH_TIMEOUT, old->gro_flush_timeout_ns.value);
	append_tunable(remedy, TUNE_IRQ_SUSPEND_TIMEOUT, old->irq_suspend_timeout_ns.value);
	add_evidence(check->finding, "old_napi_id", old->queue.napi_id);
	return conclude(check, RESULT_FAIL, "settings_lost");
}

/* sysfs sets deferral on every queue of a device, whichever of them the application polls. */
static bool defers_beside_poller(const struct queue_check *check)
{
	return !check->history->preferring && check->settings->defer_hard_irqs.value &&
	       check->settings->gro_flush_timeout_ns.value &&
	       queues_device_poller(check->queues, check->settings);
}

void describe_wait(const struct queue_check *check)
{
	if (!defers_beside_poller(check))
		return;
	append(&check->finding->reason,
	       "%s%s polls another queue of this device, but interrupts are deferred here too, so a packet can wait up to %s for the timer.",
	       check->finding->reason ? " " : "",
	       process_name(&queues_device_poller(check->queues, check->settings)->process).text,
	       show_duration(check->settings->gro_flush_timeout_ns.value).text);
	add_evidence(check->finding, "wait_ns", check->settings->gro_flush_timeout_ns);
}

static bool defers_without_poller(struct queue_check *check)
{
	bool harmful = check->packets >= MIN_PACKETS_FOR_VERDICT &&
		       check->settings->gro_flush_timeout_ns.value >= MAX_UNPOLLED_WAIT_NS;

	if (!defers_beside_poller(check) ||
	    (check->settings->irq_suspend_timeout_ns.value && !harmful))
		return false;
	describe_wait(check);
	append(advise_tuning(check, "Defer only on the queues that are polled: "), " --mode base");
	if (!check->settings->queue.queue.known)
		append(&check->finding->remedy, " --napi-id %" PRId64, check->napi_id);
	return conclude(check, harmful ? RESULT_FAIL : RESULT_SKIP, "defers_without_poller");
}

static int64_t usual(enum tunable tunable)
{
	return tune_mode_named("suspend")->values[tunable];
}

static bool has_no_timeout(struct queue_check *check)
{
	const struct napi_epoll *set = check->history->preferring;
	int64_t short_ns = check->settings->gro_flush_timeout_ns.value;
	int64_t usual_ns = usual(TUNE_IRQ_SUSPEND_TIMEOUT);

	if (check->settings->irq_suspend_timeout_ns.value)
		return false;
	if (set && set->busy_poll_usecs.value) {
		append(&check->finding->reason,
		       "%s busy polls for %" PRId64
		       " us at a time with no suspend timeout: that is deliberate busy polling.",
		       poller_name(check).text, set->busy_poll_usecs.value);
		return conclude(check, RESULT_SKIP, "deliberate_busy_poll");
	}
	append(&check->finding->reason,
	       "%s prefers busy polling, but this queue's irq-suspend-timeout is 0, so it never suspends.",
	       poller_name(check).text);
	if (check->settings->defer_hard_irqs.value && short_ns && short_ns < usual_ns)
		append_tunable(advise_tuning(check, ""), TUNE_IRQ_SUSPEND_TIMEOUT, usual_ns);
	else
		append(advise_tuning(check, ""), " --mode suspend");
	return conclude(check, RESULT_FAIL, "no_suspend_timeout");
}

bool lacks_deferral(const struct napi_settings *settings)
{
	return settings->irq_suspend_timeout_ns.value &&
	       (!settings->defer_hard_irqs.value || !settings->gro_flush_timeout_ns.value);
}

static bool does_not_defer(struct queue_check *check)
{
	int64_t defer = check->settings->defer_hard_irqs.value,
		short_ns = check->settings->gro_flush_timeout_ns.value;

	if (!lacks_deferral(check->settings))
		return false;
	append(&check->finding->reason,
	       "This queue has a suspend timeout, but %s 0, so its interrupts are not held off.",
	       defer	  ? "gro-flush-timeout is"
	       : short_ns ? "defer-hard-irqs is"
			  : "defer-hard-irqs and gro-flush-timeout are");
	advise_tuning(check, "");
	if (!defer)
		append_tunable(&check->finding->remedy, TUNE_DEFER_HARD_IRQS,
			       usual(TUNE_DEFER_HARD_IRQS));
	if (!short_ns)
		append_tunable(&check->finding->remedy, TUNE_GRO_FLUSH_TIMEOUT,
			       usual(TUNE_GRO_FLUSH_TIMEOUT));
	return conclude(check, RESULT_FAIL, "no_deferral");
}

bool check_setup(struct queue_check *check)
{
	return thread_busy_polls(check) || set_spans_queues(check) || settings_were_lost(check) ||
	       defers_without_poller(check) || has_no_timeout(check) || does_not_defer(check);
}

void explain_reader(struct queue_check *check)
{
	const struct napi_epoll *reader = check->history->indifferent;
	struct finding *finding = check->finding;

	append(&finding->reason,
	       "This queue is set up to suspend, but no epoll set that prefers busy polling received from it.");
	if (reader)
		append(&finding->reason,
		       " %s reads it through epoll fd %" PRId64
		       ", which does not have prefer_busy_poll set.",
		       process_name(&reader->process).text, reader->fd.value);
	append(&finding->remedy, "Set prefer_busy_poll on the server's epoll sets: ");
	append_tune_command(&finding->remedy, &check->settings->queue,
			    reader ? &reader->process : NULL);
	append(&finding->remedy, "%s", reader ? "" : " --comm SERVER");
	append_tunable(&finding->remedy, TUNE_BUSY_POLL_BUDGET, usual(TUNE_BUSY_POLL_BUDGET));
	append(&finding->remedy, " --prefer-busy-poll on");
	describe_wait(check);
	conclude(check, RESULT_FAIL, "nobody_prefers");
}

/* A quarter over the longest batch, in whole milliseconds. */
void advise_on_timeouts(struct queue_check *check)
{
	int64_t longest_ns = check->totals->longest_batch_ns.value;
	int64_t timeout_ns = add_clamped(longest_ns, longest_ns / 4 + NSEC_PER_MSEC - 1) /
			     NSEC_PER_MSEC * NSEC_PER_MSEC;
	bool failed = check->finding->result == RESULT_FAIL;

	if (longest_ns <= check->settings->irq_suspend_timeout_ns.value) {
		if (failed)
			append(&check->finding->remedy,
			       "Raise irq-suspend-timeout to cover a whole batch, or lower the application's maxevents.");
		return;
	}
	append(&check->finding->reason,
	       " The longest batch took %s, which a suspend timeout of %s would cover.",
	       show_duration(longest_ns).text, show_duration(timeout_ns).text);
	if (failed)
		append_tunable(
			advise_tuning(
				check,
				"Lower the application's maxevents, or raise the timeout to cover its batches: "),
			TUNE_IRQ_SUSPEND_TIMEOUT, timeout_ns);
	add_evidence(check->finding, "longest_batch_ns", NUM(longest_ns));
	add_evidence(check->finding, "suggested_timeout_ns", NUM(timeout_ns));
}

void begin_finding(struct queue_check *check)
{
	check->finding =
		add_queue_finding(check->evaluation, RESULT_UNKNOWN, &check->settings->queue);
	check->finding->weight = check->packets;
	add_evidence(check->finding, "napi_id", NUM(check->napi_id));
}

bool start_queue_check(struct queue_check *check, const struct queues *queues,
		       const struct queue_history *history, const struct stretch *stretch,
		       struct evaluation *evaluation)
{
	*check = (struct queue_check){
		.queues = queues,
		.history = history,
		.settings = stretch->settings,
		.totals = stretch->totals,
		.evaluation = evaluation,
		.napi_id = stretch->settings->queue.napi_id.value,
		.packets = activity_packets(stretch->totals),
	};
	if (!check->settings->irq_suspend_timeout_ns.value && !history->preferring &&
	    !queues_predecessor(queues, history) && !defers_beside_poller(check))
		return false;
	begin_finding(check);
	return true;
}

bool check_kernel_support(struct evaluation *evaluation)
{
	struct finding *finding;

	if (!same_text(evaluation_signal(evaluation, "napi.suspension"), SIGNAL_ABSENT))
		return false;
	finding = add_finding(evaluation, RESULT_SKIP, "kernel");
	finding->settled = true;
	append(&finding->reason,
	       "This kernel has no IRQ suspension, which needs Linux 6.13 or slowpath's patch series.");
	if (suspension_demanded(evaluation_instance(evaluation))) {
		finding->result = RESULT_FAIL;
		append(&finding->remedy,
		       "Boot such a kernel, or take the entry out of the policy.");
	}
	return true;
}

/* The processes of one workload whose sets have no queue for one reason. */
struct queueless_group {
	const struct napi_epoll *first;
	int64_t processes;
};

static void check_queueless(const struct queueless_group *queueless, struct evaluation *evaluation)
{
	struct finding *finding = add_set_finding(evaluation, RESULT_FAIL, queueless->first);
	bool loopback = same_text(queueless->first->sockets, "loopback");

	append(&finding->reason,
	       "It prefers busy polling, but its sockets %s, so they have no NAPI id and there is no queue to poll or suspend.",
	       loopback ? "are on loopback" : "receive from a device without NAPI");
	if (queueless->processes > 1)
		append(&finding->reason, " That holds for %s processes of %s.",
		       show_count(queueless->processes).text,
		       workload_name(&queueless->first->process).text);
	append(&finding->remedy, "%s",
	       loopback
		       ? "Send the load from another host, or over a veth pair with GRO on."
		       : "Serve on the NIC itself. For a container's veth: ethtool -K DEVICE gro on, and tso off on its peer.");
	add_evidence_text(finding, "cause", loopback ? "loopback" : "no_napi_id");
	add_evidence(finding, "processes", NUM(queueless->processes));
}

bool check_sets_without_queue(const struct queues *queues, struct evaluation *evaluation)
{
	struct hash_map workloads = { 0 };
	bool judged;

	hash_map_for_each(struct poller, poller, &queues->pollers) {
		const struct napi_epoll *set = poller->queueless;
		struct queueless_group *queueless;

		/* A server may well keep a set for its local clients. */
		if (!set || poller->has_queue ||
		    !instance_covers_set(evaluation_instance(evaluation), set))
			continue;
		queueless = hash_map_get_named(&workloads, sizeof(*queueless), NULL, "%s %s",
					       set->sockets, workload_name(&set->process).text);
		if (!queueless->processes++)
			queueless->first = set;
	}
	hash_map_for_each(struct queueless_group, queueless, &workloads)
		check_queueless(queueless, evaluation);
	judged = hash_map_size(&workloads);
	hash_map_clear(&workloads, NULL);
	return judged;
}

bool check_unseen_queues(const struct queues *queues, struct evaluation *evaluation)
{
	bool forgot = queues->overflowed || (queues->forgot_untuned &&
					     suspension_demanded(evaluation_instance(evaluation)));
	int64_t lost = lost_queue_state(evaluation);
	struct finding *finding;

	if (evaluation_lost_to(evaluation, "napi", "map_full")) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "other queues");
		append(&finding->reason, "This host has more queues than slowpath can follow.");
		append(&finding->remedy, "See their settings with slowpath tune.");
	} else if (lost) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "other queues");
		append(&finding->reason, "Every queue and epoll set that was seen is judged.");
		doubt_finding(finding, lost);
	}
	if (forgot) {
		finding = add_finding(evaluation, RESULT_UNKNOWN, "further queues");
		append(&finding->reason,
		       "The run had more queues or epoll sets than can be followed.");
		append(&finding->remedy, "Judge one interface at a time, with --interface.");
	}
	return lost || forgot;
}

void check_nothing(const struct queues *queues, struct evaluation *evaluation)
{
	struct finding *finding = add_finding(evaluation, RESULT_SKIP, "all queues");

	append(&finding->reason,
	       "No queue has a suspend timeout, or an epoll set that prefers busy polling.");
	if (queues->preferring)
		append(&finding->reason,
		       " %s has such a set, but none of its sockets has the NAPI id of a queue that is watched: they have received nothing, or only over loopback or a device without NAPI.",
		       process_name(&queues->preferring->process).text);
}
