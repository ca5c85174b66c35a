// SPDX-License-Identifier: GPL-2.0-only
/*
 * syscost OPERATION...: print the nanoseconds that each takes, in the fastest of 30 batches.
 * "sustained" is instead the mean of a whole second of clock_gettime(), so that on one CPU it
 * includes what a tracer does in user space.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

#define BATCHES 30
#define CALLS 500

static int null_device;

static void call_getppid(void)
{
	syscall(SYS_getppid);
}

/* The monotonic clock takes a few instructions more in one part of each second. */
static void call_clock_gettime(void)
{
	syscall(SYS_clock_gettime, CLOCK_REALTIME, &(struct timespec){ 0 });
}

/* The timer has expired by the time it is set, so nothing sleeps. */
static void call_nanosleep(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 1 }, NULL);
}

static void call_write(void)
{
	MUST(write(null_device, "", 1));
}

static void call_read(void)
{
	MUST(read(null_device, &(char){ 0 }, 1));
}

static void call_open(void)
{
	close((int)MUST(open("/dev/null", O_RDONLY | O_CLOEXEC)));
}

static void call_open_to_write(void)
{
	close((int)MUST(open("/dev/null", O_WRONLY | O_CLOEXEC)));
}

/* The kernel checks one capability, and then refuses the length. */
static void call_capable(void)
{
	syscall(SYS_sethostname, NULL, -1);
}

static void run_child(bool exec)
{
	int status;

	if (!MUST(fork()))
		_exit(exec ? execl("/proc/self/exe", "syscost", NULL) : 0);
	if (wait(&status) < 0 || status)
		errx(1, "a child failed");
}

static void call_fork(void)
{
	run_child(false);
}

static void call_exec(void)
{
	run_child(true);
}

static double batch_ns(void (*call)(void), int calls)
{
	int64_t began_ns = now_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < calls; i++)
		call();
	return (double)(now_ns(CLOCK_MONOTONIC) - began_ns) / calls;
}

static double least_ns(void (*call)(void), int calls)
{
	double least = batch_ns(call, calls);

	for (int batch = 1; batch < BATCHES; batch++) {
		double took = batch_ns(call, calls);

		least = took < least ? took : least;
	}
	return least;
}

static double cost_ns(const char *operation)
{
	if (is(operation, "getppid"))
		return least_ns(call_getppid, CALLS);
	if (is(operation, "clock_gettime"))
		return least_ns(call_clock_gettime, CALLS);
	if (is(operation, "nanosleep"))
		return least_ns(call_nanosleep, CALLS);
	if (is(operation, "write"))
		return least_ns(call_write, CALLS);
	if (is(operation, "read"))
		return least_ns(call_read, CALLS);
	if (is(operation, "open"))
		return least_ns(call_open, CALLS);
	if (is(operation, "open_to_write"))
		return least_ns(call_open_to_write, CALLS);
	if (is(operation, "capable"))
		return least_ns(call_capable, CALLS);
	if (is(operation, "fork"))
		return least_ns(call_fork, 1);
	if (is(operation, "exec"))
		return least_ns(call_exec, 1);
	if (is(operation, "sustained"))
		return batch_ns(call_clock_gettime,
				(int)(NSEC_PER_SEC / least_ns(call_clock_gettime, CALLS)));
	errx(2, "there is no operation %s", operation);
}

int main(int argc, char **argv)
{
	null_device = (int)MUST(open("/dev/null", O_RDWR | O_CLOEXEC));
	MUST(prctl(PR_SET_TIMERSLACK, 1));
	for (int i = 1; i < argc; i++)
		printf("%.1f\n", cost_ns(argv[i]));
	return 0;
}
