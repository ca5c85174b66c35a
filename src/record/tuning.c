// SPDX-License-Identifier: GPL-2.0-only
#include "record/tuning.h"

#include <string.h>

/* The kernel takes more, but a device's interrupts would then be off for that long. */
#define LONGEST_TIMEOUT_NS (10 * NSEC_PER_SEC)
#define US NSEC_PER_USEC
#define MS NSEC_PER_MSEC

const struct tunable_spec tunables[TUNABLES] = {
	{ "defer_hard_irqs", "defer-hard-irqs", "defer_hard_irqs", TUNABLE_COUNT, INT32_MAX },
	{ "gro_flush_timeout", "gro-flush-timeout", "gro_flush_timeout_ns", TUNABLE_DURATION,
	  LONGEST_TIMEOUT_NS },
	{ "irq_suspend_timeout", "irq-suspend-timeout", "irq_suspend_timeout_ns", TUNABLE_DURATION,
	  LONGEST_TIMEOUT_NS },
	{ "busy_poll_usecs", "busy-poll-usecs", "busy_poll_usecs", TUNABLE_COUNT, INT32_MAX },
	{ "busy_poll_budget", "busy-poll-budget", "busy_poll_budget", TUNABLE_COUNT, UINT16_MAX },
	{ "prefer_busy_poll", "prefer-busy-poll", "prefer_busy_poll", TUNABLE_SWITCH, 1 },
};

const struct tune_mode tune_modes[] = {
	{ "base", "an interrupt for each arrival: the kernel's default", { 0, 0, 0, 0, 0, 0 } },
	{ "defer",
	  "a timer in place of interrupts while packets come",
	  { 100, 20 * US, 0, 0, 0, 0 } },
	{ "napibusy", "busy poll briefly before each sleep", { 100, 200 * US, 0, 64, 64, 1 } },
	{ "fullbusy", "busy poll nearly all the time", { 100, 5 * MS, 0, 1000, 64, 1 } },
	{ "suspend",
	  "busy poll under load, and defer when idle",
	  { 100, 20 * US, 20 * MS, 0, 64, 1 } },
	{ 0 },
};

const struct tune_mode *tune_mode_named(const char *name)
{
	for (const struct tune_mode *mode = tune_modes; mode->name; mode++)
		if (!strcmp(mode->name, name))
			return mode;
	return NULL;
}

struct num tuning_value(const struct tuning *tuning, enum tunable tunable)
{
	if (tuning->overrides[tunable].known || !tuning->mode)
		return tuning->overrides[tunable];
	return NUM(tuning->mode->values[tunable]);
}

static bool is_zero(struct num value)
{
	return value.known && !value.value;
}

const char *tuning_flaw(const struct num values[TUNABLES])
{
	struct num defer = values[TUNE_DEFER_HARD_IRQS], gro = values[TUNE_GRO_FLUSH_TIMEOUT];
	struct num suspend = values[TUNE_IRQ_SUSPEND_TIMEOUT];

	if (suspend.value && (is_zero(defer) || is_zero(gro)))
		return "IRQ suspension needs interrupt deferral, so defer-hard-irqs and gro-flush-timeout must both be above 0";
	if (suspend.value && gro.known && suspend.value <= gro.value)
		return "irq-suspend-timeout must be longer than gro-flush-timeout, since it covers a whole batch";
	if (suspend.value && is_zero(values[TUNE_PREFER_BUSY_POLL]))
		return "only an epoll set that prefers busy polling suspends IRQs, so prefer-busy-poll must be on";
	if (defer.value && is_zero(gro))
		return "defer-hard-irqs does nothing while gro-flush-timeout is 0";
	return NULL;
}

struct text64 show_tunable(enum tunable tunable, int64_t value)
{
	if (tunables[tunable].kind == TUNABLE_SWITCH)
		return value ? (struct text64){ "on" } : (struct text64){ "off" };
	return tunables[tunable].kind == TUNABLE_DURATION && value ? show_duration(value)
								   : show_count(value);
}
