// SPDX-License-Identifier: GPL-2.0-only
/*
 * clocktry ACTION...
 * Make each call by its own number, and print "ACTION ok", "ACTION denied" or the error. A step is
 * by about a second. "wait" waits for a line of input. "repeat COUNT ACTION" prints how many calls
 * were made and how many were not denied; with a COUNT of 0 it goes on until SIGTERM.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "workload.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"
#define TIMEX64_SECONDS 9 /* in words of struct __kernel_timex */

static volatile sig_atomic_t stopped;

static void stop(int signal)
{
	stopped = true;
}

static long adjust(unsigned int modes, long seconds)
{
	return syscall(SYS_adjtimex,
		       &(struct timex){ .modes = modes, .time.tv_sec = seconds, .tick = 10000 });
}

static long open_source(const char *path, int flags)
{
	int fd = open(path, flags);

	return fd < 0 ? fd : close(fd);
}

static long call(const char *action)
{
	long soon[2] = { (long)(now_ns(CLOCK_REALTIME) / NSEC_PER_SEC) + 1 };

	if (is(action, "clock_settime"))
		return syscall(SYS_clock_settime, CLOCK_REALTIME, soon);
	if (is(action, "settimeofday"))
		return syscall(SYS_settimeofday, soon, NULL);
	if (is(action, "adjtimex"))
		return adjust(ADJ_SETOFFSET, 1);
	if (is(action, "clock_adjtime"))
		return syscall(
			SYS_clock_adjtime, CLOCK_REALTIME,
			&(struct timex){ .modes = ADJ_SETOFFSET | ADJ_NANO, .time.tv_usec = 9 });
	if (is(action, "step_while_reading"))
		return adjust(ADJ_OFFSET_SS_READ | ADJ_SETOFFSET, 1);
	if (is(action, "step_and_steer"))
		return adjust(ADJ_SETOFFSET | ADJ_FREQUENCY, 1);
#ifdef __x86_64__
	if (is(action, "x32_adjtimex"))
		return syscall(__X32_SYSCALL_BIT | SYS_adjtimex,
			       &(struct timex){ .modes = ADJ_SETOFFSET, .time.tv_sec = 1 });
	if (is(action, "x32_clock_settime"))
		return syscall(__X32_SYSCALL_BIT | SYS_clock_settime, CLOCK_REALTIME, soon);
#else
	if (is(action, "stime"))
		return syscall(SYS_stime, soon);
	if (is(action, "clock_settime64"))
		return syscall(SYS_clock_settime64, CLOCK_REALTIME, (int64_t[2]){ soon[0] });
	if (is(action, "clock_adjtime64"))
		return syscall(SYS_clock_adjtime64, CLOCK_REALTIME,
			       (int64_t[26]){ ADJ_SETOFFSET, [TIMEX64_SECONDS] = 1 });
#endif
	if (is(action, "zone") || is(action, "utc"))
		return syscall(SYS_settimeofday, NULL, (int[2]){ is(action, "zone") ? 60 : 0 });
	if (is(action, "step_by_nothing"))
		return adjust(ADJ_SETOFFSET | ADJ_NANO, 0);
	if (is(action, "frequency"))
		return adjust(ADJ_FREQUENCY, 0);
	if (is(action, "tick"))
		return adjust(ADJ_TICK, 0);
	if (is(action, "slew"))
		return adjust(ADJ_OFFSET_SINGLESHOT, 0);
	if (is(action, "tai"))
		return adjust(ADJ_TAI, 0);
	if (is(action, "read"))
		return adjust(0, 0);
	if (is(action, "synchronised"))
		return adjust(0, 0) == TIME_OK ? 0 : (errno = EAGAIN, -1);
	if (is(action, "read_slew"))
		return adjust(ADJ_OFFSET_SS_READ, 0);
	if (is(action, "current_clocksource"))
		return open_source(CLOCKSOURCE "current_clocksource", O_RDWR);
	if (is(action, "unbind_clocksource"))
		return open_source(CLOCKSOURCE "unbind_clocksource", O_WRONLY);
	if (is(action, "read_clocksource"))
		return open_source(CLOCKSOURCE "current_clocksource", O_RDONLY);
	errx(2, "there is no action %s", action);
}

static void repeat(int64_t count, const char *action)
{
	long made = 0, passed = 0;

	for (; count ? made < count : !stopped; made++)
		passed += call(action) >= 0 || errno != EPERM;
	printf("%ld %ld\n", made, passed);
}

int main(int argc, char **argv)
{
	struct utsname system;

	if (uname(&system) || !is(system.nodename, "lab"))
		errx(2, "this changes the clock, so it runs only in a lab guest");
	signal(SIGTERM, stop);
	for (char **job = argv + 1; *job; job++) {
		if (is(*job, "wait")) {
			getchar();
		} else if (is(*job, "repeat")) {
			repeat(number(job[1]), job[2]);
			job += 2;
		} else {
			bool ok = call(*job) >= 0;

			printf("%s %s\n", *job,
			       ok		? "ok"
			       : errno == EPERM ? "denied"
						: strerror(errno));
		}
		fflush(stdout);
	}
	return 0;
}
