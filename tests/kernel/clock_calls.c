// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the clock system calls that the tests need and no shell command offers.
 *
 * usage: clock_calls read | deadline SECONDS | step SECONDS | set SECONDS | slew ROUNDS | leap
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#define DAY_S 86400

static void adjust(struct timex request)
{
	if (adjtimex(&request) < 0)
		err(1, "adjtimex");
}

static void step(long seconds)
{
	adjust((struct timex){ .modes = ADJ_SETOFFSET, .time.tv_sec = seconds });
}

/* Each entry point of this ABI once, and then a clock that does not exist. */
static void read_clocks(void)
{
	long long buffer[2];

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, buffer);
	syscall(SYS_gettimeofday, buffer, NULL);
	syscall(SYS_time, NULL);
	syscall(SYS_clock_getres, CLOCK_BOOTTIME, buffer);
#ifdef SYS_clock_gettime64
	syscall(SYS_clock_gettime64, CLOCK_MONOTONIC_COARSE, buffer);
	syscall(SYS_clock_getres_time64, CLOCK_TAI, buffer);
#endif
	syscall(SYS_clock_gettime, 99, buffer);
}

static void set_forward(long seconds)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	now.tv_sec += seconds;
	if (clock_settime(CLOCK_REALTIME, &now))
		err(1, "clock_settime");
}

/* Swings the clock's rate between its limits, 10% either way, and leaves it as it was at boot. */
static void slew(long rounds)
{
	for (long i = rounds; i >= 0; i--) {
		long sign = !i ? 0 : i % 2 * 2 - 1;

		adjust((struct timex){ .modes = ADJ_FREQUENCY | ADJ_TICK,
				       .freq = sign * (500L << 16),
				       .tick = 10000 + sign * 1000 });
		usleep(2500);
	}
}

/* Goes to just before midnight, inserts a leap second, and comes back. */
static void leap(void)
{
	long ahead = DAY_S - 3 - time(NULL) % DAY_S;
	struct timex state = { 0 };

	step(ahead);
	/* An earlier leap has left a TAI offset, and a state that only clearing STA_PLL resets. */
	adjust((struct timex){ .modes = ADJ_STATUS | ADJ_TAI, .status = STA_PLL });
	adjust((struct timex){ .modes = ADJ_STATUS, .status = STA_UNSYNC });
	adjust((struct timex){ .modes = ADJ_STATUS, .status = STA_INS });
	for (int tries = 0; tries < 100 && !state.tai; tries++) {
		usleep(100000);
		state.modes = 0;
		adjtimex(&state);
	}
	/* The step is applied by the first tick of the new day. */
	usleep(100000);
	adjust((struct timex){ .modes = ADJ_STATUS | ADJ_TAI, .status = STA_UNSYNC });
	step(1 - ahead);
}

int main(int argc, char **argv)
{
	const char *action = argc > 1 ? argv[1] : "";
	long value = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (!strcmp(action, "read"))
		read_clocks();
	else if (!strcmp(action, "deadline"))
		return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				       &(struct timespec){ .tv_sec = value }, NULL);
	else if (!strcmp(action, "step"))
		step(value);
	else if (!strcmp(action, "set"))
		set_forward(value);
	else if (!strcmp(action, "slew"))
		slew(value);
	else if (!strcmp(action, "leap"))
		leap();
	else
		errx(2, "unknown action '%s'", action);
	return 0;
}
