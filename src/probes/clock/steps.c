// SPDX-License-Identifier: GPL-2.0-only
/*
 * Steps of CLOCK_REALTIME. Hooks give each step's actor, and are cross-checked against the clock's
 * offset from CLOCK_MONOTONIC: whatever the hooks do not explain is a step too.
 */
#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "host/clock.h"
#include "probes/clock/clock.h"
#include "probes/maps.h"
#include "record/types/clock.h"

/* How long a step waits for its hook: normally, and while a setter is still in the kernel. */
#define GRACE_NS (200 * NSEC_PER_MSEC)
#define LONG_GRACE_NS (10 * NSEC_PER_SEC)
#define FIRST_TICK_TRIES 500

static struct steps *steps_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->steps;
}

static int64_t time_asleep_ns(void)
{
	return host_clock_ns(CLOCK_BOOTTIME) - host_clock_ns(CLOCK_MONOTONIC);
}

/* The TAI offset is read with the realtime offset, since a leap second moves both. */
static void set_baseline(struct steps *steps, int64_t offset_ns, int64_t tai_ns)
{
	steps->offset_ns = offset_ns;
	steps->slack_ns = 0;
	steps->tai_offset_ns = tai_ns;
	steps->sleep_ns = time_asleep_ns();
	steps->unexplained_since_ns = 0;
}

void steps_event(struct probe_run *run, const struct clock_step_event *event)
{
	static const char *const causes[STEP_CAUSES] = {
		"clock_settime", "settimeofday", "stime",  "adjtimex",
		"kernel",	 "leap_second",	 "resume",
	};
	struct steps *steps = steps_of(run);
	int64_t unreported_ns = realtime_offset_ns() - steps->offset_ns;
	struct clock_step step = {
		.delta_ns = NUM(event->delta_ns),
		.cause = NAME_FROM(causes, event->cause),
		.process = probe_actor(run, &event->actor, &event->details),
		.in_time_namespace = NUM_IF(event->in_time_namespace, true),
	};

	/* If this is the only step outstanding, the offset gives its exact size. */
	if (!steps->slack_ns &&
	    magnitude(unreported_ns - event->delta_ns) <= (int64_t)event->error_ns)
		step.delta_ns = NUM(unreported_ns);
	else
		step.error_ns = NUM_IF(event->error_ns, event->error_ns);
	steps->offset_ns += step.delta_ns.value;
	steps->slack_ns += step.error_ns.value;
	if (event->cause == STEP_LEAP_SECOND)
		steps->tai_offset_ns -= step.delta_ns.value;
	steps->observed = !steps->unreported;
	steps->unreported = false;
	if (!step.delta_ns.value)
		return;
	probe_emit(run, &clock_step_type, &step.record);
	daemons_note_actor(run, &step.process);
	rate_note_step(run, &step);
}

static const char *guess_cause(const struct steps *steps, int64_t delta_ns)
{
	int64_t slept_ns = time_asleep_ns() - steps->sleep_ns;

	if (delta_ns > GRACE_NS && magnitude(slept_ns - delta_ns) < GRACE_NS / 2)
		return "resume";
	return "unknown";
}

static bool setter_in_kernel(struct probe_run *run)
{
	__u32 tid;

	return !bpf_map_get_next_key(map_fd(run->bpf, "clock_pending"), NULL, &tid);
}

/* A leap second has an exact size, whatever else was stepped since the baseline was set. */
static void report_rest(struct probe_run *run, int64_t rest_ns, int64_t tai_ns)
{
	struct steps *steps = steps_of(run);
	struct clock_step step = { .error_ns = NUM_IF(steps->slack_ns, steps->slack_ns) };
	/* CLOCK_TAI runs straight through it. */
	struct clock_step leap = { .delta_ns = NUM(steps->tai_offset_ns - tai_ns),
				   .cause = "leap_second" };

	if (magnitude(leap.delta_ns.value) == NSEC_PER_SEC &&
	    magnitude(rest_ns) > steps->slack_ns) {
		probe_emit(run, &clock_step_type, &leap.record);
		rest_ns -= leap.delta_ns.value;
		if (magnitude(rest_ns) <= steps->slack_ns)
			return;
	}
	/* Steps that were missed and cancel out have no size to report. */
	step.delta_ns = NUM_IF(magnitude(rest_ns) > steps->slack_ns, rest_ns);
	step.cause = guess_cause(steps, rest_ns);
	probe_emit(run, &clock_step_type, &step.record);
}

/* Returns whether the steps add up to the offset, if need be by reporting the rest. */
static bool reconcile(struct probe_run *run, int64_t grace_ns)
{
	struct steps *steps = steps_of(run);
	int64_t offset_ns = realtime_offset_ns(), tai_ns = tai_offset_ns();
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME), rest_ns;
	bool setting = setter_in_kernel(run);

	probe_drain_events(run);
	rest_ns = offset_ns - steps->offset_ns;
	if (offset_ns != realtime_offset_ns())
		return false;
	if (magnitude(rest_ns) > steps->slack_ns || steps->unreported) {
		if (!steps->unexplained_since_ns)
			steps->unexplained_since_ns = now_ns;
		if (now_ns - steps->unexplained_since_ns < (setting ? grace_ns : GRACE_NS))
			return false;
		report_rest(run, rest_ns, tai_ns);
		steps->observed = !steps->unreported;
		steps->unreported = false;
	}
	set_baseline(steps, offset_ns, tai_ns);
	return true;
}

static void reconcile_soon(struct probe_run *run)
{
	if (!reconcile(run, LONG_GRACE_NS))
		probe_after(run, GRACE_NS / 4, reconcile_soon);
}

void steps_flush(struct probe_run *run, bool last)
{
	if (!last) {
		reconcile_soon(run);
		return;
	}
	for (int tries = 0; tries < 8 && !reconcile(run, GRACE_NS); tries++)
		usleep(GRACE_NS / 4 / NSEC_PER_USEC);
}

/* A timer that never fires, but that the kernel cancels when the clock is set. */
static int arm(int timer)
{
	struct itimerspec never = { .it_value.tv_sec = INT64_MAX / NSEC_PER_SEC };

	return timerfd_settime(timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
}

static void clock_was_set(struct probe_run *run)
{
	struct steps *steps = steps_of(run);

	arm(steps->timer);
	steps->unreported |= !steps->observed;
	steps->observed = false;
	reconcile_soon(run);
}

int steps_prepare(struct probe_run *run)
{
	const volatile struct clock_data *data = run->data;
	struct steps *steps = steps_of(run);

	/* The fentry program compares each update with the last, so it must see a tick. */
	for (int tries = 0; probe_mechanism(run, CLOCK_SETTING) == BY_FENTRY &&
			    !data->offsets_known && tries < FIRST_TICK_TRIES;
	     tries++)
		usleep(1000);
	steps->timer = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
	if (steps->timer < 0 || (arm(steps->timer) && errno != ECANCELED))
		return fail(EIO, "cannot watch the clock through a timerfd: %s", strerror(errno));
	probe_when_readable(run, steps->timer, clock_was_set);
	do {
		int64_t offset_ns = realtime_offset_ns();

		set_baseline(steps, offset_ns, tai_offset_ns());
	} while (steps->offset_ns != realtime_offset_ns());
	return 0;
}

void steps_release(struct steps *steps)
{
	if (steps->timer > 0)
		close(steps->timer);
}
