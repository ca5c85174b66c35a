// SPDX-License-Identifier: GPL-2.0-only
#include "probes/clock/clock.h"

#include "bpf/arch.h"
#include "host/clocksource.h"
#include "host/kernel_log.h"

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
};

static int prepare(struct probe_run *run)
{
	struct clock_state *state = run->state;
	int error = switches_prepare(run);

	continuity_flush(run);
	steering_prepare(&state->steering);
	return error ? error : steps_prepare(run);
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
	steering_flush(run);
}

static void release(struct probe_run *run)
{
	struct clock_state *state = run->state;

	switches_release(&state->switches);
	steps_release(&state->steps);
	hash_map_clear(&state->steering.writers, NULL);
}

const struct probe clock_probe = {
	.name = "clock",
	.help = "clocksource switches, steps and steering",
	.by_default = true,
	SIGNALS(signals),
	.state_size = sizeof(struct clock_state),
	.prepare = prepare,
	.start = switches_start,
	.event = event,
	.flush = flush,
	.release = release,
};
