// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/napi.h"

#include <assert.h>
#include <inttypes.h>

#include "bpf/napi.h"
#include "util/units.h"

/* An id changes whenever the link bounces. */
#define QUEUE_LABELS "interface net_ns queue"

const struct queue *record_queue(const struct record *record)
{
	static_assert(offsetof(struct queue, interface) == 0, "STARTS_QUEUE is on the interface");

	return field_flagged(record, STARTS_QUEUE);
}

struct text512 queue_name(const struct queue *queue)
{
	const char *interface = queue->interface ? queue->interface : "?";

	if (queue->queue.known)
		return format_text("%s queue %" PRId64 " (NAPI %" PRId64 ")", interface,
				   queue->queue.value, queue->napi_id.value);
	return format_text("%s (NAPI %" PRId64 ")", interface, queue->napi_id.value);
}

static const struct field settings_fields[] = {
	QUEUE_FIELDS(struct napi_settings, REQUIRED),
	FIELD(struct napi_settings, ifindex, 0, "the device's index"),
	FIELD(struct napi_settings, irq, 0, "its interrupt, if the driver tells"),
	GAUGE(struct napi_settings, defer_hard_irqs, REQUIRED, "slowpath_napi_defer_hard_irqs",
	      "empty polls before interrupts are enabled again"),
	GAUGE(struct napi_settings, gro_flush_timeout_ns, REQUIRED,
	      "slowpath_napi_gro_flush_timeout_seconds", "the short deferral timer"),
	GAUGE(struct napi_settings, irq_suspend_timeout_ns, 0,
	      "slowpath_napi_irq_suspend_timeout_seconds",
	      "the safety timer; absent on a kernel without IRQ suspension"),
	FIELD(struct napi_settings, threaded, 0, "`off`, `on` or `busy_poll`"),
	BOOLEAN(struct napi_settings, removed, 0,
		"the instance is gone, and these were its last settings"),
};

struct text512 tuning_name(const struct napi_settings *settings)
{
	struct text512 deferral =
		format_text("defer-hard-irqs %" PRId64 ", gro-flush-timeout %s",
			    settings->defer_hard_irqs.value,
			    show_duration(settings->gro_flush_timeout_ns.value).text);

	if (!settings->irq_suspend_timeout_ns.known)
		return deferral;
	return format_text("%s, irq-suspend-timeout %s", deferral.text,
			   show_duration(settings->irq_suspend_timeout_ns.value).text);
}

static void describe_settings(const struct record *record, FILE *out)
{
	const struct napi_settings *settings = (const void *)record;

	fprintf(out, "%s: ", queue_name(&settings->queue).text);
	if (settings->removed.value) {
		fputs("removed", out);
		return;
	}
	fputs(tuning_name(settings).text, out);
	if (settings->threaded && !same_text(settings->threaded, "off"))
		fprintf(out, ", threaded %s", settings->threaded);
}

static bool is_untuned(const struct record *record)
{
	const struct napi_settings *settings = (const void *)record;

	return !settings->defer_hard_irqs.value && !settings->gro_flush_timeout_ns.value &&
	       !settings->irq_suspend_timeout_ns.value;
}

const struct record_type napi_settings_type = {
	.name = "napi.settings",
	.help = "A NAPI instance's settings: at start, and when it appears, changes or goes. They hold for the activity that follows.",
	.probe = "napi",
	RECORD_LAYOUT(struct napi_settings, settings_fields),
	.scope = SCOPE_INTERFACE,
	.describe = describe_settings,
	.lasts = UNTIL_REPLACED,
	.identity = "napi_id",
	.labels = QUEUE_LABELS,
	.views = { .topic = TOPIC_QUEUES,
		   .is_unconfigured = is_untuned,
		   .unconfigured = "with every setting 0" },
};

static const struct field epoll_fields[] = {
	QUEUE_FIELDS(struct napi_epoll, 0),
	PROCESS_FIELDS(struct napi_epoll),
	FIELD(struct napi_epoll, fd, 0, "the set's descriptor in that process"),
	BOOLEAN(struct napi_epoll, prefer_busy_poll, REQUIRED, "as set by EPIOCSPARAMS"),
	FIELD(struct napi_epoll, busy_poll_usecs, 0, "as set by EPIOCSPARAMS"),
	FIELD(struct napi_epoll, busy_poll_budget, 0, "as set by EPIOCSPARAMS"),
	FIELD(struct napi_epoll, queues, 0,
	      "how many queues its sockets receive from, if more than one"),
	FIELD(struct napi_epoll, sockets, 0,
	      "why they can have no queue: `loopback`, or `no_napi` for another device without NAPI"),
};

static void describe_epoll(const struct record *record, FILE *out)
{
	const struct napi_epoll *set = (const void *)record;

	fprintf(out, "%s: %s", set->queue.napi_id.known ? queue_name(&set->queue).text : "no queue",
		process_name(&set->process).text);
	if (set->fd.known)
		fprintf(out, " epoll fd %" PRId64, set->fd.value);
	fprintf(out, " %s busy polling",
		set->prefer_busy_poll.value ? "prefers" : "does not prefer");
	if (set->busy_poll_usecs.value)
		fprintf(out, ", busy_poll_usecs %" PRId64, set->busy_poll_usecs.value);
	if (set->queues.known)
		fprintf(out, ", and reads %s", show_counted(set->queues.value, "queue").text);
	if (set->sockets)
		fprintf(out, ", but its sockets are on %s",
			same_text(set->sockets, "loopback") ? "loopback" : "a device without NAPI");
}

const struct record_type napi_epoll_type = {
	.name = "napi.epoll",
	.help = "An epoll set that has a busy-poll setting, or that receives from a queue that defers or suspends interrupts. The queue is absent if none of its sockets has one.",
	.probe = "napi",
	RECORD_LAYOUT(struct napi_epoll, epoll_fields),
	.scope = SCOPE_INTERFACE,
	.describe = describe_epoll,
	.lasts = UNTIL_RESTATED,
	.identity = "napi_id pid started_ns fd",
	.views.topic = "Epoll sets",
};

#define ACTIVITY(member, flags, metric, help) \
	COUNTER(struct napi_activity, member, flags, metric, help)
#define PACKETS(via) "slowpath_napi_packets_total{via=\"" via "\"}"
#define POLLS(via) "slowpath_napi_polls_total{via=\"" via "\"}"
#define RESUMES(reason) "slowpath_napi_resumes_total{reason=\"" reason "\"}"

static_assert(DURATION_BUCKETS <= MAX_HISTOGRAM_BUCKETS, "the episodes' buckets do not fit");
const struct histogram_shape episode_durations = { 1000, 4, DURATION_BUCKETS, "suspended_ns",
						   "how long suspension episodes lasted" };

static const struct field activity_fields[] = {
	QUEUE_FIELDS(struct napi_activity, REQUIRED),
	ACTIVITY(packets_busy_poll, REQUIRED, PACKETS("busy_poll"),
		 "packets delivered by an application's busy poll"),
	ACTIVITY(packets_softirq, REQUIRED, PACKETS("softirq"), "packets delivered by softirq"),
	ACTIVITY(packets_thread, 0, PACKETS("thread"), "packets delivered by a NAPI thread"),
	ACTIVITY(polls_busy, 0, POLLS("busy_poll"), "busy polls, empty ones too"),
	ACTIVITY(polls_softirq, 0, POLLS("softirq"), "softirq polls"),
	ACTIVITY(polls_thread, 0, POLLS("thread"), "NAPI thread polls"),
	ACTIVITY(batches, 0, "slowpath_napi_batches_total",
		 "times that an epoll set which prefers busy polling returned events"),
	FIELD(struct napi_activity, longest_batch_ns, PEAK,
	      "the longest time from such a return to the next one or to a busy poll; only with a suspend timeout"),
	ACTIVITY(suspends, 0, "slowpath_napi_suspends_total", "suspension episodes begun"),
	ACTIVITY(resumes_idle, 0, RESUMES("idle"),
		 "episodes ended because the application found no events"),
	ACTIVITY(resumes_close, 0, RESUMES("close"),
		 "episodes ended because the epoll set was closed"),
	ACTIVITY(resumes_timeout, 0, RESUMES("timeout"), "episodes ended by the safety timer"),
	ACTIVITY(resumes_deferral, 0, RESUMES("deferral"),
		 "episodes ended because the short deferral timer fired first"),
	ACTIVITY(resumes_disabled, 0, RESUMES("disabled"),
		 "episodes ended because the instance was disabled"),
	COUNTER(struct napi_activity, suspended_ns, 0, "slowpath_napi_suspended_seconds_total",
		"time spent suspended"),
	HISTOGRAM(
		struct napi_activity, durations, &episode_durations,
		"slowpath_napi_episode_seconds",
		"a histogram of episode durations, keyed by each bucket's upper bound: 1000, 4000, 16000, ... nanoseconds, or `inf`"),
	COUNTER(struct napi_activity, transitions_left_out, 0, NULL,
		"transition records over the rate limit; the counts above include them"),
};

int64_t activity_packets(const struct napi_activity *activity)
{
	return add_clamped(
		add_clamped(activity->packets_busy_poll.value, activity->packets_softirq.value),
		activity->packets_thread.value);
}

struct part {
	int64_t count;
	const char *label;
};

static struct text512 list_parts(const struct part *parts, size_t count)
{
	struct text512 list = { "" };

	for (size_t i = 0; i < count; i++)
		if (parts[i].count)
			list = format_text("%s%s%s %s", list.text, *list.text ? ", " : "",
					   show_count(parts[i].count).text, parts[i].label);
	return *list.text ? list : format_text("none");
}

struct text512 activity_endings(const struct napi_activity *activity)
{
	const struct part endings[] = {
		{ activity->resumes_idle.value, "idle" },
		{ activity->resumes_close.value, "on close" },
		{ activity->resumes_deferral.value, "by the deferral timer" },
		{ activity->resumes_timeout.value, "by the safety timeout" },
		{ activity->resumes_disabled.value, "when disabled" },
	};

	return list_parts(endings, ARRAY_SIZE(endings));
}

static void describe_activity(const struct record *record, FILE *out)
{
	const struct napi_activity *activity = (const void *)record;
	const struct part deliveries[] = {
		{ activity->packets_busy_poll.value, "by busy poll" },
		{ activity->packets_softirq.value, "by softirq" },
		{ activity->packets_thread.value, "by NAPI thread" },
	};
	bool suspended = activity->suspends.value || activity->suspended_ns.value;

	if (!activity_packets(activity) && !suspended)
		return;
	fprintf(out, "%s: packets %s", queue_name(&activity->queue).text,
		list_parts(deliveries, ARRAY_SIZE(deliveries)).text);
	if (suspended)
		fprintf(out, "; suspended %s for %s, ending %s",
			show_counted(activity->suspends.value, "time").text,
			show_duration(activity->suspended_ns.value).text,
			activity_endings(activity).text);
}

const struct record_type napi_activity_type = {
	.name = "napi.activity",
	.help = "What a NAPI instance did in an interval. Batches and episodes are absent where they cannot be seen.",
	.probe = "napi",
	RECORD_LAYOUT(struct napi_activity, activity_fields),
	.scope = SCOPE_INTERFACE,
	.summary = SUMMARY_TOTALS,
	.describe = describe_activity,
	.labels = QUEUE_LABELS,
};

static const struct field suspend_fields[] = {
	QUEUE_FIELDS(struct napi_suspend, REQUIRED),
	FIELD(struct napi_suspend, timeout_ns, 0, "the suspend timeout"),
};

static void describe_suspend(const struct record *record, FILE *out)
{
	const struct napi_suspend *suspend = (const void *)record;

	fprintf(out, "%s: suspended, timeout %s", queue_name(&suspend->queue).text,
		show_duration(suspend->timeout_ns.value).text);
}

const struct record_type napi_suspend_type = {
	.name = "napi.suspend",
	.help = "An episode began. Only with `--transitions`.",
	.probe = "napi",
	RECORD_LAYOUT(struct napi_suspend, suspend_fields),
	.scope = SCOPE_INTERFACE,
	.describe = describe_suspend,
};

static const struct field resume_fields[] = {
	QUEUE_FIELDS(struct napi_resume, REQUIRED),
	FIELD(struct napi_resume, reason, REQUIRED,
	      "`idle`, `close`, `timeout`, `deferral` or `disabled`"),
	FIELD(struct napi_resume, duration_ns, REQUIRED, "how long the episode lasted"),
};

static void describe_resume(const struct record *record, FILE *out)
{
	const struct napi_resume *resume = (const void *)record;

	fprintf(out, "%s: resumed after %s, reason %s", queue_name(&resume->queue).text,
		show_duration(resume->duration_ns.value).text, resume->reason);
}

const struct record_type napi_resume_type = {
	.name = "napi.resume",
	.help = "An episode ended. Safety timeouts always, the others only with `--transitions`.",
	.probe = "napi",
	RECORD_LAYOUT(struct napi_resume, resume_fields),
	.scope = SCOPE_INTERFACE,
	.describe = describe_resume,
};
