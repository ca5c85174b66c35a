// SPDX-License-Identifier: GPL-2.0-only
/*
 * asking ADDRESS PORT REQUEST REPLY_END
 * Keep one request open on each of many connections until SIGTERM, then collect the last replies.
 * Says when the load is up, and at the end how many were sent and answered. A connection that
 * closes, a reply that ends otherwise, or a long silence is an error.
 */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

#define CONNECTIONS 32
#define PATIENCE_MS 30000
#define LONGEST_RUN_S 300

static volatile sig_atomic_t stopping;

static struct reply {
	char text[1024];
	size_t length;
} replies[CONNECTIONS];

static void stop(int signal_number)
{
	stopping = 1;
}

static bool completes(int fd, struct reply *reply, const char *end)
{
	ssize_t got =
		MUST(read(fd, reply->text + reply->length, sizeof(reply->text) - reply->length));

	if (!got)
		errx(1, "the server closed a connection, or said too much");
	reply->length += got;
	if (reply->length < strlen(end) ||
	    memcmp(reply->text + reply->length - strlen(end), end, strlen(end)) != 0)
		return false;
	reply->length = 0;
	return true;
}

int main(int argc, char **argv)
{
	struct sockaddr_in server = { .sin_family = AF_INET };
	struct pollfd connections[CONNECTIONS];
	long sent = 0, answered = 0;

	if (argc != 5 || !inet_aton(argv[1], &server.sin_addr))
		errx(2, "usage: asking ADDRESS PORT REQUEST REPLY_END");
	server.sin_port = htons(number(argv[2]));
	signal(SIGTERM, stop);
	alarm(LONGEST_RUN_S);
	for (struct pollfd *one = connections; one < connections + CONNECTIONS; one++, sent++) {
		*one = (struct pollfd){ MUST(socket(AF_INET, SOCK_STREAM, 0)), POLLIN };
		MUST(connect(one->fd, (void *)&server, sizeof(server)));
		MUST(write(one->fd, argv[3], strlen(argv[3])));
	}
	while (answered < sent) {
		int ready = poll(connections, CONNECTIONS, PATIENCE_MS);

		if (!ready)
			errx(1, "%ld requests were never answered", sent - answered);
		for (int i = 0; ready > 0 && i < CONNECTIONS; i++) {
			if (!connections[i].revents ||
			    !completes(connections[i].fd, &replies[i], argv[4]))
				continue;
			if (++answered == CONNECTIONS)
				dprintf(STDOUT_FILENO, "up\n");
			if (!stopping)
				sent += MUST(write(connections[i].fd, argv[3], strlen(argv[3]))) >
					0;
		}
	}
	printf("%ld %ld\n", sent, answered);
	return 0;
}
