// SPDX-License-Identifier: GPL-2.0-only
#include "probes/clock/clock.h"

#include "bpf/arch.h"
#include "host/clocksource.h"
#include "host/kernel_log.h"
#include "probes/session.h"

#define LEAST_SPAN_NS (10 * NSEC_PER_MSEC)

#define SETTING_CALLS                                                                        \
	SYS64_clock_settime, SYS64_settimeofday, SYS64_adjtimex, SYS64_clock_adjtime,        \
		SYS32_clock_settime, SYS32_clock_settime64, SYS32_settimeofday, SYS32_stime, \
		SYS32_adjtimex, SYS32_clock_adjtime, SYS32_clock_adjtime64

#define WRITE_HOOK \
	SYSCALL_HOOK("clock_write_enter", SYS64_write, SYS64_writev, SYS32_write, SYS32_writev)

static const struct hook setting_by_series[] = {
	HOOK("clock_series_step"),
	HOOK("clock_series_adjust"),
	{ 0 },
};

static const struct hook setting_by_fentry[] = {
	HOOK("clock_update"),
	HOOK("clock_adjust_entry"),
	HOOK("clock_adjust_return"),
	{ 0 },
};

static const struct hook setting_by_tracepoint[] = {
	SYSCALL_HOOK("clock_set_enter", SETTING_CALLS),
	SYSCALL_HOOK("clock_set_exit", SETTING_CALLS),
	{ 0 },
};

static const struct signal signals[] = {
	[CLOCK_SWITCHES] = {
		.name = "switches",
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("clock_series_switch")) },
			{ BY_FENTRY, HOOKS(HOOK("clock_notify")) },
			{ BY_TRACEPOINT, HOOKS(WRITE_HOOK),
			  "clocksource switches come from the kernel log, and a switch made by a driver has the cause unknown",
			  clocksource_log_readable },
			{ BY_POLLING, HOOKS(WRITE_HOOK),
			  "without the kernel log, a clocksource switch that is soon undone counts as lost, and a switch made by the watchdog has the cause unknown" },
			{ BY_POLLING, NULL,
			  "a clocksource switch that is soon undone leaves no trace, and slowpath cannot say who asked for a switch" },
		},
	},
	[CLOCK_SETTING] = {
		.name = "setting",
		.sources = {
			{ BY_SERIES, setting_by_series },
			{ BY_FENTRY, setting_by_fentry },
			{ BY_TRACEPOINT, setting_by_tracepoint,
			  "a step that no system call made is reported late, and if a driver steps the clock, slowpath cannot say which" },
			{ BY_POLLING, NULL,
			  "slowpath cannot say who stepped the clock, steps close together are merged, and steering is not seen" },
		},
	},
	[CLOCK_DAEMONS] = {
		.name = "daemons",
		.without = "time daemons are not listed",
		.sources = { { BY_SCAN, HOOKS(HOOK("clock_scan")) } },
	},
};

static int prepare(struct probe_run *run)
{
	int error = switches_prepare(run);

	continuity_flush(run);
	return error ? error : steps_prepare(run);
}

/* The mark comes first, so that every call that it shows has been handled. */
static void report_state(struct probe_run *run, bool at_edge)
{
	struct clock_state *state = run->state;
	struct rate_mark mark = mark_rate_after(&state->rate.mark, LEAST_SPAN_NS);

	probe_drain_events(run);
	steering_compare(run, &mark.state);
	daemons_scan(run, at_edge);
	sync_report(run, &mark.state);
	rate_report(run, &mark);
}

/* A long interval would average a slew away. */
static void report_each_second(struct probe_run *run)
{
	report_state(run, false);
	probe_after(run, NSEC_PER_SEC, report_each_second);
}

static void start(struct probe_run *run)
{
	struct rate_mark mark = mark_rate();

	steering_start(run, &mark.state);
	rate_start(run, &mark);
	switches_start(run);
	report_state(run, true);
	if (run->options->interval_ns != NSEC_PER_SEC)
		probe_after(run, NSEC_PER_SEC, report_each_second);
}

static void event(struct probe_run *run, const struct event_header *event)
{
	if (event->kind == CLOCK_STEPPED)
		steps_event(run, (const void *)event);
	else if (event->kind == CLOCK_ADJUSTED)
		steering_event(run, (const void *)event);
	else
		switches_event(run, (const void *)event);
}

static void flush(struct probe_run *run, bool last)
{
	switches_flush(run, last);
	continuity_flush(run);
	steps_flush(run, last);
	if (last || run->options->interval_ns == NSEC_PER_SEC)
		report_state(run, last);
	steering_flush(run);
}

static void release(struct probe_run *run)
{
	struct clock_state *state = run->state;

	switches_release(&state->switches);
	steps_release(&state->steps);
	hash_map_clear(&state->steering.writers, NULL);
	daemons_release(&state->daemons);
	record_free(state->sync.reported);
	rate_release(&state->rate);
}

const struct probe clock_probe = {
	.name = "clock",
	.help = "clocksource switches, steps, steering, rate and synchronisation",
	.by_default = true,
	SIGNALS(signals),
	.state_size = sizeof(struct clock_state),
	.prepare = prepare,
	.start = start,
	.event = event,
	.flush = flush,
	.release = release,
};
