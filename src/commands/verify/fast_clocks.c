// SPDX-License-Identifier: GPL-2.0-only
/* vdso-serves-fast-clocks: with the clock system calls denied, every read must still succeed. */
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/time.h>

#include "commands/verify/trials.h"
#include "host/arch.h"
#include "host/clock.h"
#include "host/clocksource.h"
#include "host/timens.h"
#include "probes/clock_names.h"

#define READS 1000

struct reads {
	bool shifted;
	int fallbacks[CLOCK_KINDS], timeofday_fallbacks;
};

static bool is_fast(int clock)
{
	return clock_is_fine(clock) || clock_is_coarse(clock);
}

static int read_every_clock(void *data)
{
	struct reads *reads = data;
	int error =
		reads->shifted
			? enter_new_namespace(&(struct offsets){ { NSEC_PER_SEC, NSEC_PER_SEC } })
			: 0;
	struct timespec precise;
	struct timeval coarse;

	if (!error)
		error = deny_clock_calls();
	for (int i = 0; !error && i < READS; i++) {
		for (int clock = 0; clock < CLOCK_KINDS; clock++)
			reads->fallbacks[clock] +=
				is_fast(clock) &&
				(clock_gettime(clock, &precise) || clock_getres(clock, &precise));
		reads->timeofday_fallbacks += gettimeofday(&coarse, NULL) != 0;
	}
	return error;
}

static bool on_counter(void)
{
	char *name = current_clocksource();
	bool counter = name && clocksource_is_counter(name);

	free(name);
	return counter;
}

static void report_reads(struct trials *trials, const struct reads *reads)
{
	const char *where = reads->shifted ? " in a time namespace" : "";

	for (int clock = 0; clock < CLOCK_KINDS; clock++)
		if (is_fast(clock))
			report_count(trials,
				     format_text("fallbacks in %d reads of %s%s", READS,
						 clock_name(clock), where)
					     .text,
				     reads->fallbacks[clock], 0);
	report_count(trials,
		     format_text("fallbacks in %d calls of gettimeofday%s", READS, where).text,
		     reads->timeofday_fallbacks, 0);
}

void try_fast_clocks(struct trials *trials)
{
	struct reads plain = { 0 }, shifted = { .shifted = true };
	int error, shifted_error;

	if (!getauxval(AT_SYSINFO_EHDR) || !on_counter()) {
		report_inapplicable(trials, on_counter() ? "the vDSO is turned off"
							 : "the clocksource is not the TSC");
		return;
	}
	error = in_child(read_every_clock, &plain, sizeof(plain));
	shifted_error = in_child(read_every_clock, &shifted, sizeof(shifted));
	if (error) {
		report_error(trials, "installing a seccomp filter", error);
	} else if (!on_counter()) {
		report_unmeasured(trials, "fallbacks", "the clocksource changed meanwhile");
	} else {
		report_reads(trials, &plain);
		if (!shifted_error)
			report_reads(trials, &shifted);
		else if (!lacks_time_namespaces(shifted_error))
			report_error(trials, "reading the clocks in a time namespace",
				     shifted_error);
	}
}
