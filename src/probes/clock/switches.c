// SPDX-License-Identifier: GPL-2.0-only
/* Clocksource switches: from a hook if there is one, else the kernel log, else sysfs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/arch.h"
#include "host/clock.h"
#include "host/clocksource.h"
#include "host/kernel_log.h"
#include "host/platform.h"
#include "probes/clock/clock.h"
#include "record/types/clocksource.h"
#include "util/text.h"

#define REQUEST_LIFETIME_NS (10 * NSEC_PER_SEC)
/* More than the ring buffer holds, since a backlog is read whole before the log is. */
#define MAX_REQUESTS 16384
#define POLL_AFTER_REQUEST_NS (10 * NSEC_PER_MSEC)

static const char *const causes[SWITCH_CAUSES] = { "kernel", "sysfs", "watchdog", "unbind" };

static struct switches *switches_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->switches;
}

static bool hooked(const struct probe_run *run)
{
	return probe_mechanism(run, CLOCK_SWITCHES) <= BY_FENTRY;
}

static void emit_change(struct probe_run *run, struct clock_source_change *change)
{
	struct switches *switches = switches_of(run);

	change->from = switches->current;
	if (same_text(change->cause, causes[SWITCH_WATCHDOG])) {
		change->detail = switches->unstable_reason;
		if (same_text(change->detail, switches->tsc_log.complaint))
			change->tsc_log = switches->tsc_log.figures;
	}
	/* After these, a reader forgets the list until it is given again. */
	if (list_has("watchdog unbind", " ", change->cause))
		replace_text(&switches->available, NULL);
	probe_emit(run, &clock_source_change_type, &change->record);
	replace_text(&switches->current, change->to);
	replace_text(&switches->unstable_reason, NULL);
	switches->changes++;
}

static struct clock_switch_event *oldest_request(const struct switches *switches)
{
	return hash_map_next(&switches->requests, NULL);
}

/* Writing an empty name or unbinding lets the kernel choose, so those fit any switch. */
static bool lets_kernel_choose(const struct clock_switch_event *request)
{
	return request->cause == SWITCH_UNBIND || !strcspn(request->name, "\n");
}

static bool asks_for(const struct clock_switch_event *request, const char *name)
{
	size_t length = strcspn(request->name, "\n");

	return lets_kernel_choose(request) ||
	       (length == strlen(name) && !strncmp(request->name, name, length));
}

/* Requests that no switch answered. Without the log, each may be one that was soon undone. */
static void drop_requests(struct probe_run *run, size_t count)
{
	struct switches *switches = switches_of(run);

	while (count--) {
		struct clock_switch_event *request = oldest_request(switches);

		if (switches->log < 0)
			switches->unanswered += lets_kernel_choose(request) ||
						!asks_for(request, switches->current);
		hash_map_remove(&switches->requests, request);
	}
}

/*
 * A switch that stands is found in sysfs, and only a request undoes one. So the requests that
 * wait for their lines bound what the log has lost.
 */
static void lose_requests(struct probe_run *run)
{
	struct switches *switches = switches_of(run);
	struct losses *losses = run->data;

	probe_drain_events(run);
	__sync_fetch_and_add(&losses->ring_full, hash_map_size(&switches->requests));
	hash_map_clear(&switches->requests, NULL);
}

/* A switch that no hook showed: the kernel log or a write to sysfs explains it. */
static void emit_inferred_change(struct probe_run *run, const char *name)
{
	struct clock_source_change change = { .to = name,
					      .vdso = vdso_can_read(name),
					      .cause = "unknown" };
	struct switches *switches = switches_of(run);
	size_t looked_at = 0, used = 0;

	if (switches->unstable_reason)
		change.cause = causes[SWITCH_WATCHDOG];
	hash_map_for_each(struct clock_switch_event, request, &switches->requests) {
		if (switches->unstable_reason || used)
			break;
		looked_at++;
		if (!asks_for(request, name))
			continue;
		change.cause = NAME_FROM(causes, request->cause);
		change.process = probe_actor(run, &request->actor, &request->details);
		used = looked_at;
	}
	if (used)
		drop_requests(run, used - 1);
	emit_change(run, &change);
	if (used)
		hash_map_remove(&switches->requests, oldest_request(switches));
}

static void note_complaint(struct switches *switches, const struct clocksource_message *message)
{
	tsc_log_add(&switches->tsc_log, message->text);
	if (message->kind != LOG_UNSTABLE || switches->unstable_reason)
		return;
	if (clocksource_is_counter(switches->current))
		switches->unstable_reason = xstrdup(switches->tsc_log.complaint);
	else if (strcasestr(message->text, switches->current))
		switches->unstable_reason = xstrdup(message->text);
}

static void read_log(struct probe_run *run)
{
	struct switches *switches = switches_of(run);
	struct clocksource_message message;

	while (clocksource_log_next(switches->log, &message)) {
		if (message.kind == LOG_WRAPPED) {
			if (!hooked(run))
				lose_requests(run);
		} else if (message.kind != LOG_SWITCHED) {
			note_complaint(switches, &message);
		} else if (!hooked(run) && strcmp(message.text, switches->current) != 0) {
			/* The request was made before the line was logged. */
			probe_drain_events(run);
			emit_inferred_change(run, message.text);
		}
	}
}

/* sysfs is read first, so that whatever it shows is by then in the ring buffer and the log. */
void switches_poll(struct probe_run *run)
{
	struct switches *switches = switches_of(run);
	unsigned int changes = switches->changes;
	char *name = current_clocksource();
	int64_t stale_ns = host_clock_ns(CLOCK_BOOTTIME) - REQUEST_LIFETIME_NS;

	probe_drain_events(run);
	read_log(run);
	if (name && switches->changes == changes && strcmp(name, switches->current) != 0)
		emit_inferred_change(run, name);
	free(name);
	while (oldest_request(switches) &&
	       (int64_t)oldest_request(switches)->header.boot_ns < stale_ns)
		drop_requests(run, 1);
}

/* A clocksource that is not in use can be rejected or unbound without a switch. */
static void report_available(struct probe_run *run, const char *available)
{
	struct switches *switches = switches_of(run);
	struct clock_source_list list = { .available = available,
					  .tsc_rejection = switches->tsc_log.complaint,
					  .tsc_log = switches->tsc_log.figures };

	if (!available || same_text(available, switches->available))
		return;
	probe_emit(run, &clock_source_list_type, &list.record);
	replace_text(&switches->available, available);
}

void switches_flush(struct probe_run *run, bool last)
{
	struct switches *switches = switches_of(run);
	unsigned int changes = switches->changes;
	/* Before the log, which by then has the reason for whatever the list lacks. */
	char *available = available_clocksources();

	switches_poll(run);
	if (switches->changes != changes) {
		free(available);
		available = available_clocksources();
	}
	report_available(run, available);
	free(available);
	if (last)
		drop_requests(run, hash_map_size(&switches->requests));
	if (switches->unanswered)
		probe_lose(run, "clock.switches", "log_unread", switches->unanswered);
	switches->unanswered = 0;
}

static void note_request(struct probe_run *run, const struct clock_switch_event *event)
{
	struct switches *switches = switches_of(run);

	if (hash_map_size(&switches->requests) == MAX_REQUESTS)
		drop_requests(run, 1);
	switches->serial++;
	memcpy(hash_map_get(&switches->requests, &switches->serial, sizeof(switches->serial),
			    sizeof(*event), NULL),
	       event, sizeof(*event));
	if (switches->log < 0)
		probe_after(run, POLL_AFTER_REQUEST_NS, switches_poll);
}

void switches_event(struct probe_run *run, const struct clock_switch_event *event)
{
	struct clock_source_change change = {
		.to = event->name,
		.vdso = NUM(event->vdso),
		.cause = NAME_FROM(causes, event->cause),
	};

	if (event->header.kind == CLOCK_SWITCH_REQUESTED) {
		note_request(run, event);
		return;
	}
	read_log(run);
	if (event->vdso && clocksource_is_paravirtual(event->name))
		change.vdso = vdso_can_read(event->name);
	if (event->cause != SWITCH_WATCHDOG)
		change.process = probe_actor(run, &event->actor, &event->details);
	if (strcmp(event->name, switches_of(run)->current) != 0)
		emit_change(run, &change);
}

int switches_prepare(struct probe_run *run)
{
	struct switches *switches = switches_of(run);

	switches->log = clocksource_log_open();
	switches->current = current_clocksource();
	if (!switches->current)
		return fail(ENOENT,
			    "cannot read the clocksource in " CLOCKSOURCE_DIRECTORY
			    ": %s; mount /sys, or leave out the clock probe with --probe",
			    strerror(errno));
	if (switches->log >= 0 && !hooked(run))
		probe_when_readable(run, switches->log, read_log);
	return 0;
}

void switches_start(struct probe_run *run)
{
	struct switches *switches = switches_of(run);
	struct clock_source *source = examine_clocksource("");

	/* A switch since prepare() is reported as one, so the state before it comes first. */
	if (source && same_text(source->name, switches->current)) {
		probe_emit(run, &clock_source_type, &source->record);
		switches->available = xstrdup(source->available);
	} else {
		probe_emit(run, &clock_source_type,
			   &(struct clock_source){ .name = switches->current,
						   .vdso = vdso_can_read(switches->current) }
				    .record);
	}
	record_free(source);
}

void switches_release(struct switches *switches)
{
	if (switches->log > 0)
		close(switches->log);
	hash_map_clear(&switches->requests, NULL);
	free(switches->current);
	free(switches->unstable_reason);
	free(switches->available);
	tsc_log_release(&switches->tsc_log);
}
