// SPDX-License-Identifier: GPL-2.0-only
/*
 * udpload PEER_NAMESPACE [SETTING VALUE]...
 * An epoll server on 192.0.2.1, and a sender that it starts in the peer's network namespace.
 * The defaults are 10 bursts of 200 packets, 200 us apart, with 400 us of work on each.
 * With "behind 1" the server starts on a burst only when all of it has arrived.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/epoll.h"
#include "workload.h"

#define PATIENCE_MS 10000

static struct {
	int64_t bursts, burst, gap_us, pause_ms, work_us, prefer, usecs, stalls, stall_ms,
		timeout_ms, linger_ms, behind;
} load = { 10, 200, 200, 30, 400, 1, 0, 0, 60, PATIENCE_MS, 0, 0 };

static void configure(char **words)
{
	const struct {
		const char *name;
		int64_t *value;
	} settings[] = {
		{ "bursts", &load.bursts },
		{ "burst", &load.burst },
		{ "gap_us", &load.gap_us },
		{ "pause_ms", &load.pause_ms },
		{ "work_us", &load.work_us },
		{ "prefer", &load.prefer },
		{ "usecs", &load.usecs },
		{ "stalls", &load.stalls },
		{ "stall_ms", &load.stall_ms },
		{ "timeout_ms", &load.timeout_ms },
		{ "linger_ms", &load.linger_ms },
		{ "behind", &load.behind },
		{ NULL, NULL },
	};

	for (; *words; words += 2) {
		int i = 0;

		while (settings[i].name && !is(*words, settings[i].name))
			i++;
		if (!settings[i].name)
			errx(2, "there is no setting %s", *words);
		*settings[i].value = number(words[1]);
	}
}

static void spin(int64_t us)
{
	for (int64_t end = now_ns(CLOCK_MONOTONIC) + us * 1000; now_ns(CLOCK_MONOTONIC) < end;)
		;
}

/* To the first or the last CPU allowed: on one CPU the two would only take turns. */
static void pin(bool last)
{
	cpu_set_t allowed;
	int chosen = -1;

	MUST(sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && (last || chosen < 0))
			chosen = cpu;
	CPU_ZERO(&allowed);
	CPU_SET(chosen, &allowed);
	MUST(sched_setaffinity(0, sizeof(allowed), &allowed));
}

/* The server says when it has finished a burst, so that a slow one is never overrun. */
static void send_bursts(const char *peer, const struct sockaddr_in *server, int go)
{
	char payload[64] = "", path[256], ready;
	int sender;

	snprintf(path, sizeof(path), "/run/netns/%s", peer);
	MUST(setns(MUST(open(path, O_RDONLY)), CLONE_NEWNET));
	pin(true);
	sender = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	MUST(connect(sender, (const void *)server, sizeof(*server)));
	while (MUST(read(go, &ready, 1))) {
		usleep(load.pause_ms * 1000);
		for (int i = 0; i < load.burst; i++) {
			MUST(send(sender, payload, sizeof(payload), 0));
			spin(load.gap_us);
		}
	}
}

static void receive_one(int epoll, int socket)
{
	int64_t deadline = now_ns(CLOCK_MONOTONIC) + PATIENCE_MS * 1000000LL;
	struct epoll_event event;
	char payload[64];

	while (epoll_wait(epoll, &event, 1, (int)load.timeout_ms) < 1)
		if (now_ns(CLOCK_MONOTONIC) > deadline)
			errx(1, "a packet never arrived");
	MUST(recv(socket, payload, sizeof(payload), 0));
}

/* What has been sent may still be in the emulator's device, so look in the socket. */
static void await_burst(int socket)
{
	struct timeval patience = { PATIENCE_MS / 1000 };
	char payload[64];

	MUST(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	MUST(setsockopt(socket, SOL_SOCKET, SO_PEEK_OFF, &(int){ 0 }, sizeof(int)));
	for (int i = 0; i < load.burst; i++)
		MUST(recv(socket, payload, sizeof(payload), MSG_PEEK));
}

static void serve(int socket, int go)
{
	int epoll = MUST(epoll_create1(0));

	pin(false);
	if (load.prefer || load.usecs)
		MUST(epoll_set_busy_poll(epoll,
					 (struct epoll_busy_poll){ load.usecs, 64, load.prefer }));
	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &(struct epoll_event){ .events = EPOLLIN }));
	for (int burst = 0; burst < load.bursts; burst++) {
		MUST(write(go, "", 1));
		if (load.behind)
			await_burst(socket);
		for (int i = 0; i < load.burst; i++) {
			receive_one(epoll, socket);
			spin(load.work_us);
			if (i == load.burst * 3 / 4 && burst >= load.bursts - load.stalls)
				usleep(load.stall_ms * 1000);
		}
	}
	usleep(load.linger_ms * 1000);
	close(epoll);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { AF_INET, htons(7777), { inet_addr("192.0.2.1") } };
	int server = MUST(socket(AF_INET, SOCK_DGRAM, 0)), go[2], status;

	if (argc < 2)
		errx(2, "usage: udpload PEER_NAMESPACE [SETTING VALUE]...");
	configure(argv + 2);
	MUST(setsockopt(server, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ 8 << 20 }, sizeof(int)));
	MUST(bind(server, (void *)&address, sizeof(address)));
	MUST(pipe(go));
	if (!MUST(fork())) {
		close(go[1]);
		send_bursts(argv[1], &address, go[0]);
		return 0;
	}
	serve(server, go[1]);
	close(go[1]);
	MUST(wait(&status));
	return status != 0;
}
