// SPDX-License-Identifier: GPL-2.0-only
#include "probes/guard/watch.h"

#include <string.h>

#include "host/clock.h"
#include "probes/guard/pins.h"
#include "probes/guard/state.h"
#include "probes/running.h"

/* Only once a guard has been loaded. Until then a session looks for one at each interval. */
#define POLL_NS (250 * NSEC_PER_MSEC)

static uint64_t count_of(const struct guard_watch *watch, enum guard_count which)
{
	return watch->reader.is_open ? read_guard_count(watch->reader.counts, which) : 0;
}

void guard_watch_open(struct guard_watch *watch)
{
	if (denials_open(&watch->reader))
		denials_skip(&watch->reader, 0);
	watch->silencings = count_of(watch, COUNT_SILENCINGS);
	watch->change = count_of(watch, COUNT_CHANGES);
	watch->state = read_guard_state(&watch->change);
}

void guard_watch_close(struct guard_watch *watch)
{
	denials_close(&watch->reader);
	record_free(watch->state);
}

static void emit_denial(void *context, const struct event_header *when,
			struct guard_denial_record *denial)
{
	struct session *session = context;

	session->event = when;
	session_emit(session, &denial->record);
	session->event = NULL;
}

static void report_denials(struct session *session, bool last)
{
	int64_t lost;

	session->tai_offset_ns = tai_offset_ns();
	lost = denials_read(&session->guard.reader, last, emit_denial, session);
	if (lost)
		probe_lose(session->runs, "guard.denials", "overwritten", lost);
}

/* Another mode or other lists give another since_ns. */
static bool is_same(const struct guard_state *a, const struct guard_state *b)
{
	return same_text(a->mode, b->mode) && a->since_ns.value == b->since_ns.value &&
	       !strcmp(a->policy ?: "", b->policy ?: "") &&
	       !strcmp(a->fault ?: "", b->fault ?: "") && !strcmp(a->detail ?: "", b->detail ?: "");
}

static void report_if_new(struct session *session, struct guard_state *state)
{
	if (is_same(state, session->guard.state))
		return;
	session_emit(session, &state->record);
	record_keep(&session->guard.state, &state->record);
}

/* The sysctl may be 1 again by now. */
static void report_silencing(struct session *session)
{
	struct guard_state *silenced = record_copy(&session->guard.state->record);
	struct guard_state amended = *silenced;

	amended.enforcing = NUM(false);
	amended.fault = "ftrace_off";
	amended.detail = NULL;
	if (amended.policy)
		report_if_new(session, &amended);
	record_free(silenced);
}

static void report_state(struct session *session)
{
	struct guard_watch *watch = &session->guard;
	uint64_t change = count_of(watch, COUNT_CHANGES);
	uint64_t silencings = count_of(watch, COUNT_SILENCINGS);
	struct guard_state *state = read_guard_state(&change);

	if (change > watch->change + 1)
		probe_lose(session->runs, "guard.state", "guard_changed",
			   (int64_t)(change - watch->change - 1));
	if (silencings != watch->silencings)
		report_silencing(session);
	report_if_new(session, state);
	watch->change = change;
	watch->silencings = silencings;
	record_free(state);
}

static void poll_guard(struct session *session)
{
	struct guard_watch *watch = &session->guard;

	if (!watch->reader.is_open)
		return;
	if (count_of(watch, COUNT_CHANGES) != watch->change ||
	    count_of(watch, COUNT_SILENCINGS) != watch->silencings)
		report_state(session);
	report_denials(session, false);
	session_on(session, -1, 0, POLL_NS, poll_guard);
}

void guard_watch_start(struct session *session)
{
	if (!same_text(session->guard.state->mode, GUARD_OFF))
		session_emit(session, &session->guard.state->record);
	poll_guard(session);
}

void guard_watch_flush(struct session *session, bool last)
{
	struct guard_watch *watch = &session->guard;

	if (denials_are_new(&watch->reader)) {
		report_denials(session, true);
		/* The counts have started again, so they cannot show what happened in between. */
		if (watch->reader.is_open)
			probe_lose(session->runs, "guard.state", "guard_changed", 1);
		denials_open(&watch->reader);
		watch->change = watch->silencings = 0;
	}
	report_state(session);
	report_denials(session, last);
	if (watch->reader.is_open)
		session_on(session, -1, 0, POLL_NS, poll_guard);
}
