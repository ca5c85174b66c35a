// SPDX-License-Identifier: GPL-2.0-only
/* clock-continuous: switch to each other clocksource and back, while a thread watches the time. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "commands/verify/trials.h"
#include "host/clock.h"
#include "host/clocksource.h"
#include "host/pace.h"

/* A CPU that stalls in the middle of a switch loses time, so the best of a few counts. */
#define ROUNDS 4

struct watcher {
	atomic_bool stop;
	int64_t monotonic_ns, raw_ns, setback_ns;
};

static void look(struct watcher *watcher, clockid_t clock, int64_t *before_ns)
{
	int64_t now_ns = clock_ns(clock);

	if (*before_ns - now_ns > watcher->setback_ns)
		watcher->setback_ns = *before_ns - now_ns;
	*before_ns = now_ns;
}

static void *watch_time(void *argument)
{
	struct watcher *watcher = argument;

	for (bool last = false; !last;) {
		last = watcher->stop;
		look(watcher, CLOCK_MONOTONIC, &watcher->monotonic_ns);
		look(watcher, CLOCK_MONOTONIC_RAW, &watcher->raw_ns);
	}
	return NULL;
}

/* An empty name withdraws the request, and the kernel chooses again. */
static int request(const char *name)
{
	FILE *file = fopen(CLOCKSOURCE_DIRECTORY "/current_clocksource", "we");

	if (!file)
		return -errno;
	fprintf(file, "%s\n", name);
	if (fclose(file))
		return -errno;
	return !*name || clocksource_is_current(name) ? 0 : -ENODEV;
}

static bool jumped_ahead(const struct pace *pace)
{
	return pace->drift_ns > pace->tolerance_ns;
}

/* A starved CPU can lose time in a switch but not gain it, so one jump ahead is enough. */
static bool tells_more(const struct pace *pace, const struct pace *kept)
{
	if (jumped_ahead(kept) || jumped_ahead(pace))
		return !jumped_ahead(kept);
	return !kept->tolerance_ns || magnitude(pace->drift_ns) - pace->tolerance_ns <
					      magnitude(kept->drift_ns) - kept->tolerance_ns;
}

static int timed_switch(const char *name, struct pace *best)
{
	struct pace_mark before = mark_pace(), after;
	int error = request(name);
	struct pace pace;

	after = mark_pace();
	if (!error && measure_pace(&before, &after, &pace) && tells_more(&pace, best))
		*best = pace;
	return error;
}

static void report_pace(struct trials *trials, const char *from, const char *to,
			const struct pace *pace)
{
	struct text512 what =
		format_text("monotonic time's gain on the TSC from %s to %s", from, to);

	if (!jumped_ahead(pace) && (!pace->tolerance_ns || pace->tolerance_ns > STARVED_NS / 4))
		report_unmeasured(trials, what.text, STARVED);
	else
		report_time(trials, what.text, pace->drift_ns, NUM(-pace->tolerance_ns),
			    NUM(pace->tolerance_ns));
}

static void try_pair(struct trials *trials, const char *home, const char *away)
{
	struct watcher watcher = { .monotonic_ns = clock_ns(CLOCK_MONOTONIC),
				   .raw_ns = clock_ns(CLOCK_MONOTONIC_RAW) };
	struct pace out = { 0 }, back = { 0 };
	pthread_t thread;
	int error = -pthread_create(&thread, NULL, watch_time, &watcher);

	if (error) {
		report_error(trials, "starting a thread", error);
		return;
	}
	for (int round = 0; !error && round < ROUNDS; round++) {
		error = timed_switch(away, &out);
		if (!error)
			error = timed_switch(home, &back);
	}
	watcher.stop = true;
	pthread_join(thread, NULL);
	if (error) {
		report_error(trials, format_text("switching between %s and %s", home, away).text,
			     error);
		return;
	}
	report_time(trials,
		    format_text("monotonic time's largest step back between %s and %s", home, away)
			    .text,
		    watcher.setback_ns, UNBOUNDED, NUM(0));
	report_pace(trials, home, away, &out);
	report_pace(trials, away, home, &back);
}

static void return_to(const char *home)
{
	request("");
	if (!clocksource_is_current(home) && request(home))
		log_warning(
			"could not switch the clocksource back; do so with: echo %s > " CLOCKSOURCE_DIRECTORY
			"/current_clocksource",
			home);
}

static void try_all(struct trials *trials, const char *home, char *available)
{
	sigset_t all, before;
	bool tried = false;

	/* Ctrl-C must not leave the host on a slow clocksource. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	for (char *away; (away = strsep(&available, " "));) {
		/* Those that count ticks are too coarse, and would stop high-resolution timers. */
		if (!strcmp(away, home) || strstr(away, "jiffies"))
			continue;
		try_pair(trials, home, away);
		tried = true;
	}
	if (tried)
		return_to(home);
	else
		report_inapplicable(trials, "this host's other clocksources only count ticks");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void try_clocksource_switches(struct trials *trials)
{
	char *home = current_clocksource(), *available = available_clocksources();

	if (!trials->disruptive)
		report_inapplicable(
			trials,
			"switching the clocksource affects the whole host, so it needs --disruptive");
	else if (!home || !available || !strchr(available, ' '))
		report_inapplicable(trials, "this host has only one clocksource");
	else if (!counter_is_trusted())
		report_inapplicable(
			trials,
			"the kernel does not trust the TSC, so there is nothing to compare monotonic time with");
	else
		try_all(trials, home, available);
	free(home);
	free(available);
}
