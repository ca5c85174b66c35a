// SPDX-License-Identifier: GPL-2.0-only
/* What wakes a session and its probes, and what stops it. */
#include <event2/event.h>

#include "probes/running.h"

struct wakeup {
	struct event *event;
	struct session *session;
	struct probe_run *run;
	probe_callback *probe_callback;
	void (*callback)(struct session *session);
};

void session_stop(struct session *session, const char *why)
{
	if (!session->stopped_by)
		session->stopped_by = why;
	event_base_loopbreak(session->loop);
}

void session_note_error(struct session *session, int error)
{
	if (error >= 0)
		return;
	if (!session->error)
		session->error = error;
	session_stop(session, "error");
}

void probe_fail(struct probe_run *run, int error)
{
	session_note_error(run->session, error);
}

static void wake(evutil_socket_t fd, short what, void *argument)
{
	struct wakeup *wakeup = argument;
	struct session *session = wakeup->session;

	if (wakeup->run)
		wakeup->probe_callback(wakeup->run);
	else
		wakeup->callback(session);
	session_note_error(session, sink_flush(session->sink));
}

/* The same request made twice shares one event. */
static void add_wakeup(struct wakeup request, int fd, short what, int64_t timeout_ns)
{
	struct timeval timeout = { timeout_ns / NSEC_PER_SEC,
				   timeout_ns % NSEC_PER_SEC / NSEC_PER_USEC };
	uintptr_t key[] = { (uintptr_t)request.probe_callback, (uintptr_t)request.callback, fd };
	struct wakeup *wakeup =
		hash_map_get(&request.session->wakeups, key, sizeof(key), sizeof(*wakeup), NULL);

	if (!wakeup->event) {
		*wakeup = request;
		wakeup->event = must_have(event_new(request.session->loop, fd, what, wake, wakeup));
	}
	if (!event_pending(wakeup->event, EV_TIMEOUT | EV_READ | EV_SIGNAL, NULL))
		event_add(wakeup->event, timeout_ns ? &timeout : NULL);
}

void probe_when_readable(struct probe_run *run, int fd, probe_callback *callback)
{
	add_wakeup(
		(struct wakeup){ .session = run->session, .run = run, .probe_callback = callback },
		fd, EV_READ | EV_PERSIST, 0);
}

void probe_after(struct probe_run *run, int64_t delay_ns, probe_callback *callback)
{
	add_wakeup(
		(struct wakeup){ .session = run->session, .run = run, .probe_callback = callback },
		-1, 0, delay_ns);
}

void session_on(struct session *session, int fd, short what, int64_t timeout_ns,
		void (*callback)(struct session *session))
{
	add_wakeup((struct wakeup){ .session = session, .callback = callback }, fd, what,
		   timeout_ns);
}

static void free_wakeup(void *wakeup)
{
	event_free(((struct wakeup *)wakeup)->event);
}

void session_free_wakeups(struct session *session)
{
	hash_map_clear(&session->wakeups, free_wakeup);
}
