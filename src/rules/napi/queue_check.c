// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/queue_check.h"

#include "record/workload.h"
#include "rules/napi/suspension_demands.h"
#include "rules/napi/tune_command.h"
#include "util/text.h"
#include "util/units.h"

/* Deferral of tens of microseconds is the usual recipe, and harms nobody. */
#define MAX_UNPOLLED_WAIT_NS NSEC_PER_MSEC

struct name poller_name(const struct trial *trial)
{
	const struct napi_epoll *set = trial->history->preferring;

	return set ? process_name(&set->process) : (struct name){ "The application" };
}

/* Start a remedy's command for this queue, and its poller if it has one. */
static char **advise_tuning(struct trial *trial, const char *lead)
{
	const struct napi_epoll *set = trial->history->preferring;

	append(&trial->finding->remedy, "%s", lead);
	append_tune_command(&trial->finding->remedy, &trial->settings->queue,
			    set ? &set->process : NULL);
	return &trial->finding->remedy;
}

bool conclude(struct trial *trial, enum result result, const char *cause)
{
	trial->finding->result = result;
	add_evidence_text(trial->finding, "cause", cause);
	return true;
}

static bool thread_busy_polls(struct trial *trial)
{
	if (!same_text(trial->settings->threaded, "busy_poll"))
		return false;
	append(&trial->finding->reason,
	       "A NAPI thread busy polls this queue all the time, so there is nothing to suspend.");
	return conclude(trial, RESULT_SKIP, "threaded_busy_poll");
}

static bool set_spans_queues(struct trial *trial)
{
	const struct napi_epoll *set = trial->history->spanning;

	if (!set || (set->busy_poll_usecs.value && !trial->settings->irq_suspend_timeout_ns.value))
		return false;
	append(&trial->finding->reason,
	       "%s holds sockets from %s in epoll fd %" PRId64
	       ". A set polls only the queue of its latest event, and one that it has left stays suspended until its timer fires.",
	       process_name(&set->process).text, show_counted(set->queues.value, "queue").text,
	       set->fd.value);
	append(&trial->finding->remedy,
	       "Give each queue an epoll set of its own: partition the sockets by getsockopt(SO_INCOMING_NAPI_ID), or steer the server's flows to one queue.");
	add_evidence(trial->finding, "queues", set->queues);
	return conclude(trial, RESULT_FAIL, "set_spans_queues");
}

static bool settings_were_lost(struct trial *trial)
{
	const struct napi_settings *old = queues_predecessor(trial->queues, trial->history);
	char **remedy;

	if (!old)
		return false;
	append(&trial->finding->reason,
	       "NAPI %" PRId64 " replaced NAPI %" PRId64
	       ", as when a link bounces or its queues are rebuilt, and the old one's settings were lost. They were %s, and are now %s.",
	       trial->napi_id, old->queue.napi_id.value, tuning_name(old).text,
	       tuning_name(trial->settings).text);
	remedy = advise_tuning(
		trial, "This driver does not keep them, so set them whenever the link comes up: ");
	append_tunable(remedy, TUNE_DEFER_HARD_IRQS, old->defer_hard_irqs.value);
	append_tunable(remedy, TUNE_GRO_FLUSH_TIMEOUT, old->gro_flush_timeout_ns.value);
	append_tunable(remedy, TUNE_IRQ_SUSPEND_TIMEOUT, old->irq_suspend_timeout_ns.value);
	add_evidence(trial->finding, "old_napi_id", old->queue.napi_id);
	return conclude(trial, RESULT_FAIL, "settings_lost");
}

/* sysfs sets deferral on every queue of a device, whichever of them the application polls. */
static bool defers_beside_poller(const struct trial *trial)
{
	return !trial->history->preferring && trial->settings->defer_hard_irqs.value &&
	       trial->settings->gro_flush_timeout_ns.value &&
	       queues_device_poller(trial->queues, trial->settings);
}

void describe_wait(const struct trial *trial)
{
	if (!defers_beside_poller(trial))
		return;
	append(&trial->finding->reason,
	       "%s%s polls another queue of this device, but interrupts are deferred here too, so a packet can wait up to %s for the timer.",
	       trial->finding->reason ? " " : "",
	       process_name(&queues_device_poller(trial->queues, trial->settings)->process).text,
	       show_duration(trial->settings->gro_flush_timeout_ns.value).text);
	add_evidence(trial->finding, "wait_ns", trial->settings->gro_flush_timeout_ns);
}

static bool defers_without_poller(struct trial *trial)
{
	bool harmful = trial->packets >= MIN_PACKETS_TO_JUDGE &&
		       trial->settings->gro_flush_timeout_ns.value >= MAX_UNPOLLED_WAIT_NS;

	if (!defers_beside_poller(trial) ||
	    (trial->settings->irq_suspend_timeout_ns.value && !harmful))
		return false;
	describe_wait(trial);
	append(advise_tuning(trial, "Defer only on the queues that are polled: "), " --mode base");
	if (!trial->settings->queue.queue.known)
		append(&trial->finding->remedy, " --napi-id %" PRId64, trial->napi_id);
	return conclude(trial, harmful ? RESULT_FAIL : RESULT_SKIP, "defers_without_poller");
}

static int64_t usual(enum tunable tunable)
{
	return tune_mode_named("suspend")->values[tunable];
}

static bool has_no_timeout(struct trial *trial)
{
	const struct napi_epoll *set = trial->history->preferring;
	int64_t short_ns = trial->settings->gro_flush_timeout_ns.value;
	int64_t usual_ns = usual(TUNE_IRQ_SUSPEND_TIMEOUT);

	if (trial->settings->irq_suspend_timeout_ns.value)
		return false;
	if (set && set->busy_poll_usecs.value) {
		append(&trial->finding->reason,
		       "%s busy polls for %" PRId64
		       " us at a time with no suspend timeout: that is deliberate busy polling.",
		       poller_name(trial).text, set->busy_poll_usecs.value);
		return conclude(trial, RESULT_SKIP, "deliberate_busy_poll");
	}
	append(&trial->finding->reason,
	       "%s prefers busy polling, but this queue's irq-suspend-timeout is 0, so it never suspends.",
	       poller_name(trial).text);
	if (trial->settings->defer_hard_irqs.value && short_ns && short_ns < usual_ns)
		append_tunable(advise_tuning(trial, ""), TUNE_IRQ_SUSPEND_TIMEOUT, usual_ns);
	else
		append(advise_tuning(trial, ""), " --mode suspend");
	return conclude(trial, RESULT_FAIL, "no_suspend_timeout");
}

bool lacks_deferral(const struct napi_settings *settings)
{
	return settings->irq_suspend_timeout_ns.value &&
	       (!settings->defer_hard_irqs.value || !settings->gro_flush_timeout_ns.value);
}

static bool does_not_defer(struct trial *trial)
{
	int64_t defer = trial->settings->defer_hard_irqs.value,
		short_ns = trial->settings->gro_flush_timeout_ns.value;

	if (!lacks_deferral(trial->settings))
		return false;
	append(&trial->finding->reason,
	       "This queue has a suspend timeout, but %s 0, so its interrupts are not held off.",
	       defer	  ? "gro-flush-timeout is"
	       : short_ns ? "defer-hard-irqs is"
			  : "defer-hard-irqs and gro-flush-timeout are");
	advise_tuning(trial, "");
	if (!defer)
		append_tunable(&trial->finding->remedy, TUNE_DEFER_HARD_IRQS,
			       usual(TUNE_DEFER_HARD_IRQS));
	if (!short_ns)
		append_tunable(&trial->finding->remedy, TUNE_GRO_FLUSH_TIMEOUT,
			       usual(TUNE_GRO_FLUSH_TIMEOUT));
	return conclude(trial, RESULT_FAIL, "no_deferral");
}

bool judge_setup(struct trial *trial)
{
	return thread_busy_polls(trial) || set_spans_queues(trial) || settings_were_lost(trial) ||
	       defers_without_poller(trial) || has_no_timeout(trial) || does_not_defer(trial);
}

void blame_reader(struct trial *trial)
{
	const struct napi_epoll *reader = trial->history->indifferent;
	struct finding *finding = trial->finding;

	append(&finding->reason,
	       "This queue is set up to suspend, but no epoll set that prefers busy polling received from it.");
	if (reader)
		append(&finding->reason,
		       " %s reads it through epoll fd %" PRId64
		       ", which does not have prefer_busy_poll set.",
		       process_name(&reader->process).text, reader->fd.value);
	append(&finding->remedy, "Set prefer_busy_poll on the server's epoll sets: ");
	append_tune_command(&finding->remedy, &trial->settings->queue,
			    reader ? &reader->process : NULL);
	append(&finding->remedy, "%s", reader ? "" : " --comm SERVER");
	append_tunable(&finding->remedy, TUNE_BUSY_POLL_BUDGET, usual(TUNE_BUSY_POLL_BUDGET));
	append(&finding->remedy, " --prefer-busy-poll on");
	describe_wait(trial);
	conclude(trial, RESULT_FAIL, "nobody_prefers");
}

/* A quarter over the longest batch, in whole milliseconds. */
void advise_on_timeouts(struct trial *trial)
{
	int64_t longest_ns = trial->totals->longest_batch_ns.value;
	int64_t timeout_ns = add_clamped(longest_ns, longest_ns / 4 + NSEC_PER_MSEC - 1) /
			     NSEC_PER_MSEC * NSEC_PER_MSEC;
	bool failed = trial->finding->result == RESULT_FAIL;

	if (longest_ns <= trial->settings->irq_suspend_timeout_ns.value) {
		if (failed)
			append(&trial->finding->remedy,
			       "Raise irq-suspend-timeout to cover a whole batch, or lower the application's maxevents.");
		return;
	}
	append(&trial->finding->reason,
	       " The longest batch took %s, which a suspend timeout of %s would cover.",
	       show_duration(longest_ns).text, show_duration(timeout_ns).text);
	if (failed)
		append_tunable(
			advise_tuning(trial,
				      "Lower the application's maxevents, or cover its batches: "),
			TUNE_IRQ_SUSPEND_TIMEOUT, timeout_ns);
	add_evidence(trial->finding, "longest_batch_ns", NUM(longest_ns));
	add_evidence(trial->finding, "suggested_timeout_ns", NUM(timeout_ns));
}

void begin_finding(struct trial *trial)
{
	trial->finding = add_queue_finding(trial->hearing, RESULT_UNKNOWN, &trial->settings->queue);
	trial->finding->weight = trial->packets;
	add_evidence(trial->finding, "napi_id", NUM(trial->napi_id));
}

bool open_trial(struct trial *trial, const struct queues *queues,
		const struct queue_history *history, const struct stretch *stretch,
		struct hearing *hearing)
{
	*trial = (struct trial){
		.queues = queues,
		.history = history,
		.settings = stretch->settings,
		.totals = stretch->totals,
		.hearing = hearing,
		.napi_id = stretch->settings->queue.napi_id.value,
		.packets = activity_packets(stretch->totals),
	};
	if (!trial->settings->irq_suspend_timeout_ns.value && !history->preferring &&
	    !queues_predecessor(queues, history) && !defers_beside_poller(trial))
		return false;
	begin_finding(trial);
	return true;
}

bool judge_kernel_support(struct hearing *hearing)
{
	struct finding *finding;

	if (!same_text(hearing_signal(hearing, "napi.suspension"), SIGNAL_ABSENT))
		return false;
	finding = add_finding(hearing, RESULT_SKIP, "kernel");
	finding->settled = true;
	append(&finding->reason,
	       "This kernel has no IRQ suspension, which needs Linux 6.13 or slowpath's patch series.");
	if (suspension_demanded(hearing_terms(hearing))) {
		finding->result = RESULT_FAIL;
		append(&finding->remedy,
		       "Boot such a kernel, or take the entry out of the policy.");
	}
	return true;
}

/* The processes of one workload whose sets have no queue for one reason. */
struct stranded {
	const struct napi_epoll *first;
	int64_t processes;
};

static void judge_stranded(const struct stranded *stranded, struct hearing *hearing)
{
	struct finding *finding = add_set_finding(hearing, RESULT_FAIL, stranded->first);
	bool loopback = same_text(stranded->first->sockets, "loopback");

	append(&finding->reason,
	       "It prefers busy polling, but its sockets %s, so they have no NAPI id and there is no queue to poll or suspend.",
	       loopback ? "are on loopback" : "receive from a device without NAPI");
	if (stranded->processes > 1)
		append(&finding->reason, " That holds for %s processes of %s.",
		       show_count(stranded->processes).text,
		       workload_name(&stranded->first->process).text);
	append(&finding->remedy, "%s",
	       loopback
		       ? "Send the load from another host, or over a veth pair with GRO on."
		       : "Serve on the NIC itself. For a container's veth: ethtool -K DEVICE gro on, and tso off on its peer.");
	add_evidence_text(finding, "cause", loopback ? "loopback" : "no_napi_id");
	add_evidence(finding, "processes", NUM(stranded->processes));
}

bool judge_sets_without_queue(const struct queues *queues, struct hearing *hearing)
{
	struct table workloads = { 0 };
	bool judged;

	table_for_each(struct poller, poller, &queues->pollers) {
		const struct napi_epoll *set = poller->stranded;
		struct stranded *stranded;

		/* A server may well keep a set for its local clients. */
		if (!set || poller->has_queue || !terms_cover_set(hearing_terms(hearing), set))
			continue;
		stranded = table_get_named(&workloads, sizeof(*stranded), NULL, "%s %s",
					   set->sockets, workload_name(&set->process).text);
		if (!stranded->processes++)
			stranded->first = set;
	}
	table_for_each(struct stranded, stranded, &workloads)
		judge_stranded(stranded, hearing);
	judged = table_size(&workloads);
	table_clear(&workloads, NULL);
	return judged;
}

bool judge_unseen_queues(const struct queues *queues, struct hearing *hearing)
{
	bool forgot = queues->overflowed ||
		      (queues->forgot_untuned && suspension_demanded(hearing_terms(hearing)));
	int64_t lost = lost_queue_state(hearing);
	struct finding *finding;

	if (hearing_lost_to(hearing, "napi", "map_full")) {
		finding = add_finding(hearing, RESULT_UNKNOWN, "other queues");
		append(&finding->reason, "This host has more queues than slowpath can follow.");
		append(&finding->remedy, "See their settings with slowpath tune.");
	} else if (lost) {
		finding = add_finding(hearing, RESULT_UNKNOWN, "other queues");
		append(&finding->reason, "Every queue and epoll set that was seen is judged.");
		doubt_finding(finding, lost);
	}
	if (forgot) {
		finding = add_finding(hearing, RESULT_UNKNOWN, "further queues");
		append(&finding->reason,
		       "The run had more queues or epoll sets than can be followed.");
		append(&finding->remedy, "Judge one interface at a time, with --interface.");
	}
	return lost || forgot;
}

void judge_nothing(const struct queues *queues, struct hearing *hearing)
{
	struct finding *finding = add_finding(hearing, RESULT_SKIP, "all queues");

	append(&finding->reason,
	       "No queue has a suspend timeout, or an epoll set that prefers busy polling.");
	if (queues->preferring)
		append(&finding->reason,
		       " %s has such a set, but none of its sockets has the NAPI id of a queue that is watched: they have received nothing, or only over loopback or a device without NAPI.",
		       process_name(&queues->preferring->process).text);
}
