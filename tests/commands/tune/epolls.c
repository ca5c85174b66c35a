// SPDX-License-Identifier: GPL-2.0-only
/*
 * epolls NAME
 * A process with epoll sets, which does as it is told. It reads a line of orders from the FIFO
 * NAME.in, and answers on NAME.out with its pid and the settings that it reads from its own sets.
 *
 *   set             make a set           own U B P   give the latest set these values
 *   close FD        close a descriptor   fill N      open N other descriptors
 *   fork NAME PID   start a worker, with this pid unless it is 0
 *   tuned           wait until the latest set prefers busy polling, and say how long that took
 *   exit            end, after answering
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/workloads/workload.h"
#include "host/epoll.h"

#define MAX_FDS 4096
#define PATIENCE_NS (60 * NSEC_PER_SEC)

static char name[64];
static bool is_set[MAX_FDS], leaving;
static int latest;
static int64_t waited_ns;

static const char *fifo(const char *of, const char *suffix)
{
	static char path[128];

	snprintf(path, sizeof(path), "%s.%s", of, suffix);
	return path;
}

static int64_t next_number(void)
{
	return number(strtok(NULL, " \n"));
}

static struct epoll_busy_poll values_of(int fd)
{
	struct epoll_busy_poll values = { 0 };

	/* Before Linux 6.9 this fails, and there are none. */
	epoll_get_busy_poll(fd, &values);
	return values;
}

static void wait_until_tuned(void)
{
	int64_t began_ns = now_ns(CLOCK_MONOTONIC);

	do {
		usleep(1000);
		waited_ns = now_ns(CLOCK_MONOTONIC) - began_ns;
	} while (!values_of(latest).prefer && waited_ns < PATIENCE_NS);
}

static void make_fifos(const char *of)
{
	mkfifo(fifo(of, "out"), 0600);
	mkfifo(fifo(of, "in"), 0600);
}

/* Returns true in the worker. */
static bool start_worker(void)
{
	const char *worker = strtok(NULL, " \n");
	pid_t pid = (pid_t)next_number();
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = pid ? (uintptr_t)&pid : 0,
				   .set_tid_size = pid != 0 };

	make_fifos(worker);
	if (MUST(syscall(SYS_clone3, &args, sizeof(args))))
		return false;
	snprintf(name, sizeof(name), "%s", worker);
	return true;
}

static void obey(const char *order)
{
	if (is(order, "set")) {
		latest = MUST(epoll_create1(0));
		is_set[latest] = true;
	} else if (is(order, "own")) {
		struct epoll_busy_poll values = { .usecs = next_number() };

		values.budget = next_number();
		values.prefer = next_number();
		MUST(epoll_set_busy_poll(latest, values));
	} else if (is(order, "close")) {
		int fd = (int)next_number();

		MUST(close(fd));
		is_set[fd] = false;
	} else if (is(order, "fill")) {
		for (int64_t left = next_number(); left > 0; left--)
			MUST(dup(STDIN_FILENO));
	} else if (is(order, "tuned")) {
		wait_until_tuned();
	} else if (!(leaving = is(order, "exit"))) {
		errx(2, "there is no order %s", order);
	}
}

static void answer(void)
{
	int out = MUST(open(fifo(name, "out"), O_WRONLY));
	const char *separator = "";

	dprintf(out, "{\"pid\": %d, \"waited_ns\": %lld, \"sets\": {", getpid(),
		(long long)waited_ns);
	for (int fd = 0; fd < MAX_FDS; fd++) {
		struct epoll_busy_poll values;

		if (!is_set[fd])
			continue;
		values = values_of(fd);
		dprintf(out, "%s\"%d\": [%u, %u, %u]", separator, fd, values.usecs, values.budget,
			values.prefer);
		separator = ", ";
	}
	dprintf(out, "}}\n");
	close(out);
}

/* Returns false in a new worker, which has not been asked anything yet. */
static bool take_orders(void)
{
	int in = MUST(open(fifo(name, "in"), O_RDONLY));
	char line[1024] = "";
	size_t length = 0;

	for (ssize_t got; (got = MUST(read(in, line + length, sizeof(line) - 1 - length)));)
		length += got;
	close(in);
	for (const char *order = strtok(line, " \n"); order; order = strtok(NULL, " \n")) {
		if (!is(order, "fork"))
			obey(order);
		else if (start_worker())
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: epolls NAME");
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MAX_FDS, MAX_FDS }));
	signal(SIGCHLD, SIG_IGN);
	snprintf(name, sizeof(name), "%s", argv[1]);
	make_fifos(name);
	while (!leaving)
		if (take_orders())
			answer();
	return 0;
}
