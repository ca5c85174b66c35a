// SPDX-License-Identifier: GPL-2.0-only
/* clockreads [name NAME] [idle N] [threads N] (libc|syscall CALL CLOCK_ID|self COUNT)... */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "workload.h"

#define MAX_THREADS 16

static void through_libc(const char *call, clockid_t clock)
{
	struct timespec precise;
	struct timeval coarse;

	if (is(call, "clock_gettime"))
		clock_gettime(clock, &precise);
	else if (is(call, "clock_getres"))
		clock_getres(clock, &precise);
	else if (is(call, "gettimeofday"))
		gettimeofday(&coarse, NULL);
	else if (is(call, "time"))
		time(NULL);
	else
		errx(2, "libc has no %s", call);
}

static void directly(const char *call, clockid_t clock)
{
	int64_t result[2];

	if (is(call, "clock_gettime"))
		syscall(SYS_clock_gettime, clock, result);
	else if (is(call, "clock_getres"))
		syscall(SYS_clock_getres, clock, result);
	else if (is(call, "gettimeofday"))
		syscall(SYS_gettimeofday, result, NULL);
	else if (is(call, "time"))
		syscall(SYS_time, NULL);
	else if (is(call, "x32_clock_gettime"))
		MUST(syscall(__X32_SYSCALL_BIT | SYS_clock_gettime, clock, result));
#ifdef SYS_clock_gettime64
	else if (is(call, "clock_gettime64"))
		syscall(SYS_clock_gettime64, clock, result);
	else if (is(call, "clock_getres_time64"))
		syscall(SYS_clock_getres_time64, clock, result);
#endif
	else
		errx(2, "there is no system call %s", call);
}

static void *read_clocks(void *arguments)
{
	for (char **job = arguments; *job; job += 4) {
		void (*read_once)(const char *call, clockid_t clock) =
			is(job[0], "libc") ? through_libc : directly;
		clockid_t clock;

		if (!job[1] || !job[2])
			errx(2, "a job is: libc|syscall CALL CLOCK_ID|self COUNT");
		if (is(job[2], "self"))
			pthread_getcpuclockid(pthread_self(), &clock);
		else
			clock = (clockid_t)number(job[2]);
		for (int64_t left = number(job[3]); left > 0; left--)
			read_once(job[1], clock);
	}
	return NULL;
}

static void *stay_idle(void *unused)
{
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	int64_t extra = 0;

	argv++;
	if (is(argv[0], "name")) {
		MUST(prctl(PR_SET_NAME, argv[1]));
		argv += 2;
	}
	if (is(argv[0], "idle")) {
		for (int64_t left = number(argv[1]); left > 0; left--)
			pthread_create(threads, NULL, stay_idle, NULL);
		argv += 2;
	}
	if (is(argv[0], "threads")) {
		extra = number(argv[1]) - 1;
		argv += 2;
	}
	for (int i = 0; i < extra && i < MAX_THREADS; i++)
		pthread_create(&threads[i], NULL, read_clocks, argv);
	read_clocks(argv);
	for (int i = 0; i < extra && i < MAX_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
