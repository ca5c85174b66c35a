// SPDX-License-Identifier: GPL-2.0-only
/*
 * clockset (ACTION NUMBER)...
 * Steps by nanoseconds: clock_settime, settimeofday, adjtimex. Steering: frequency (ppm),
 * tick (us), slew (us), pll (us), status (bits), tai (s), read. And date (seconds), sleep (ms).
 * await-tick (us) waits for a tick at least that long; await-slew 0 waits until an adjtime() slew
 * is under way, and await-slew 1 until none is. await-pll 0 waits until the PLL is given an offset.
 */
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "workload.h"

static void set_to(const char *action, int64_t ns)
{
	struct timespec target = to_timespec(ns);

	if (is(action, "settimeofday"))
		/* libc's function would call clock_settime(). */
		MUST(syscall(SYS_settimeofday,
			     &(struct timeval){ target.tv_sec, target.tv_nsec / 1000 }, NULL));
	else
		MUST(clock_settime(CLOCK_REALTIME, &target));
}

static struct timex request_for(const char *action, int64_t value)
{
	struct timespec offset = to_timespec(value);

	if (is(action, "adjtimex"))
		return (struct timex){ .modes = ADJ_SETOFFSET | ADJ_NANO,
				       .time = { offset.tv_sec, offset.tv_nsec } };
	if (is(action, "frequency"))
		return (struct timex){ .modes = ADJ_FREQUENCY, .freq = (long)value * 65536 };
	if (is(action, "tick"))
		return (struct timex){ .modes = ADJ_TICK, .tick = (long)value };
	if (is(action, "slew"))
		return (struct timex){ .modes = ADJ_OFFSET_SINGLESHOT, .offset = (long)value };
	if (is(action, "pll"))
		return (struct timex){ .modes = ADJ_STATUS | ADJ_OFFSET | ADJ_NANO | ADJ_TIMECONST,
				       .status = STA_PLL | STA_UNSYNC | STA_FREQHOLD,
				       .offset = (long)value * 1000 };
	if (is(action, "tai"))
		return (struct timex){ .modes = ADJ_TAI, .constant = (long)value };
	if (is(action, "status"))
		return (struct timex){ .modes = ADJ_STATUS | ADJ_MAXERROR, .status = (int)value };
	if (!is(action, "read"))
		errx(2, "there is no action %s", action);
	return (struct timex){ 0 };
}

static void await_slew(bool end)
{
	for (;; usleep(10000)) {
		struct timex state = { .modes = ADJ_OFFSET_SS_READ };

		MUST(adjtimex(&state));
		if (!state.offset == end)
			return;
	}
}

static void await_tick(long least_us)
{
	for (struct timex state = { 0 }; state.tick < least_us; usleep(10000))
		MUST(adjtimex(&state));
}

static void await_pll(void)
{
	for (struct timex state = { 0 }; !state.offset; usleep(10000))
		MUST(adjtimex(&state));
}

int main(int argc, char **argv)
{
	struct utsname system;

	if (uname(&system) || !is(system.nodename, "lab"))
		errx(2, "this changes the clock, so it runs only in a lab guest");
	for (char **job = argv + 1; *job; job += 2) {
		int64_t value = number(job[1]);

		if (is(*job, "sleep")) {
			usleep(value * 1000);
		} else if (is(*job, "await-slew")) {
			await_slew(value);
		} else if (is(*job, "await-tick")) {
			await_tick(value);
		} else if (is(*job, "await-pll")) {
			await_pll();
		} else if (is(*job, "date")) {
			set_to(*job, value * NSEC_PER_SEC);
		} else if (is(*job, "clock_settime") || is(*job, "settimeofday")) {
			set_to(*job, now_ns(CLOCK_REALTIME) + value);
		} else {
			struct timex request = request_for(*job, value);

			MUST(adjtimex(&request));
		}
	}
	return 0;
}
