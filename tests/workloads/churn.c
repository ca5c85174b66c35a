// SPDX-License-Identifier: GPL-2.0-only
/*
 * churn KIND COUNT: a great many of something. The Nth, from 0, is:
 * processes   a process that makes 1 + N % 5 clock system calls
 * keys        a process that makes each of two calls on each of ten clocks
 * cgroups     a process that makes one call in the cgroup churn/N, which then goes
 * names       a process named N, which makes no call
 * offsets     a write of N + 1 seconds to one time namespace's offsets
 * namespaces  a pid and time namespace, N + 1 seconds ahead, whose process makes one call. All
 *             stay until "ready" has been printed and standard input has ended.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define CGROUPS "/sys/fs/cgroup/churn"

static int read_clock(void *times)
{
	struct timespec now;

	for (int64_t left = *(int64_t *)times; left; left--)
		syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return 0;
}

static int read_each_clock(void *unused)
{
	struct timespec now;

	for (int clock = 0; clock < 10; clock++) {
		syscall(SYS_clock_gettime, clock, &now);
		syscall(SYS_clock_getres, clock, &now);
	}
	return 0;
}

static int take_name(void *index)
{
	char name[32];

	snprintf(name, sizeof(name), "%ld", *(int64_t *)index);
	return prctl(PR_SET_NAME, name);
}

/* Sharing memory makes a process cheap enough for an emulated guest to start 100,000. */
static void in_process(int (*work)(void *argument), int64_t argument)
{
	static char stack[1 << 16] __attribute__((aligned(16)));

	MUST(clone(work, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, &argument));
	MUST(wait(NULL));
}

static void write_to(const char *path, const char *text)
{
	int fd = MUST(open(path, O_WRONLY));

	MUST(write(fd, text, strlen(text)));
	close(fd);
}

static void in_cgroup(int64_t index)
{
	char directory[64], members[96];

	snprintf(directory, sizeof(directory), CGROUPS "/%ld", index);
	snprintf(members, sizeof(members), "%s/cgroup.procs", directory);
	MUST(mkdir(directory, 0755));
	write_to(members, "0");
	in_process(read_clock, 1);
	write_to(CGROUPS "/cgroup.procs", "0");
	MUST(rmdir(directory));
}

static void shift(int64_t index, bool anew)
{
	char offsets[64];

	if (anew)
		MUST(unshare(CLONE_NEWTIME));
	snprintf(offsets, sizeof(offsets), "monotonic %ld 0\n", index + 1);
	write_to("/proc/self/timens_offsets", offsets);
}

static void start_container(int64_t index)
{
	int begun[2];
	char byte;

	shift(index, true);
	MUST(pipe(begun));
	if (!MUST(syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0))) {
		read_clock(&(int64_t){ 1 });
		close(begun[1]);
		_exit(read(STDIN_FILENO, &byte, 1) != 0);
	}
	close(begun[1]);
	MUST(read(begun[0], &byte, 1));
	close(begun[0]);
}

int main(int argc, char **argv)
{
	int64_t count = number(argc == 3 ? argv[2] : NULL);

	for (int64_t index = 0; index < count; index++) {
		if (is(argv[1], "processes"))
			in_process(read_clock, 1 + index % 5);
		else if (is(argv[1], "keys"))
			in_process(read_each_clock, 0);
		else if (is(argv[1], "cgroups"))
			in_cgroup(index);
		else if (is(argv[1], "names"))
			in_process(take_name, index);
		else if (is(argv[1], "offsets"))
			shift(index, !index);
		else if (is(argv[1], "namespaces"))
			start_container(index);
		else
			errx(2, "there is no kind %s", argv[1]);
	}
	if (is(argv[1], "namespaces"))
		dprintf(STDOUT_FILENO, "ready\n");
	while (wait(NULL) > 0)
		;
	return 0;
}
