// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/log.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/units.h"

#define QUEUE_BYTES (64 << 10)
#define CLOSING_WAIT_MS 200

static struct {
	char text[QUEUE_BYTES];
	size_t used;
	int64_t dropped, admitted;
	bool is_socket;
} queue;

static bool enqueue(const char *line)
{
	size_t length = strlen(line);

	if (length > sizeof(queue.text) - queue.used)
		return false;
	memcpy(queue.text + queue.used, line, length);
	queue.used += length;
	return true;
}

/* A pipe that has room takes PIPE_BUF bytes at once, and a line is not mixed with another's. */
static ssize_t write_some(void)
{
	size_t size = queue.used < PIPE_BUF ? queue.used : PIPE_BUF;
	const char *last = memrchr(queue.text, '\n', size);

	if (last)
		size = last + 1 - queue.text;
	return queue.is_socket ? send(STDERR_FILENO, queue.text, size, MSG_DONTWAIT)
			       : write(STDERR_FILENO, queue.text, size);
}

static void write_queued(int wait_ms)
{
	while (queue.used && poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, wait_ms) > 0) {
		ssize_t written = write_some();

		if (written <= 0)
			return;
		queue.used -= written;
		memmove(queue.text, queue.text + written, queue.used);
	}
}

static void drain(int wait_ms)
{
	write_queued(wait_ms);
	if (queue.used || queue.admitted == queue.dropped)
		return;
	enqueue(format_text(
			"slowpath: warning: the log lacks %s here, because standard error was not being read; /verdicts has the current verdicts\n",
			show_counted(queue.dropped - queue.admitted, "line").text)
			.text);
	queue.admitted = queue.dropped;
	write_queued(wait_ms);
}

void log_queue_drain(void)
{
	drain(0);
}

/* Once one is dropped, so are the rest until the gap has been reported in its place. */
static void take_line(const char *line)
{
	drain(0);
	if (queue.admitted != queue.dropped || !enqueue(line))
		queue.dropped++;
	drain(0);
}

/*
 * Another writer can take the room that poll() found. O_NONBLOCK would be shared with whoever
 * else holds the descriptor, so it is set on one that is opened anew, where that is allowed.
 */
static void reopen_without_blocking(void)
{
	int fd = open("/proc/self/fd/2", O_WRONLY | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return;
	dup2(fd, STDERR_FILENO);
	close(fd);
}

void log_queue_open(void)
{
	struct stat status = { 0 };

	fstat(STDERR_FILENO, &status);
	queue.is_socket = S_ISSOCK(status.st_mode);
	if (S_ISFIFO(status.st_mode) || isatty(STDERR_FILENO))
		reopen_without_blocking();
	log_divert(take_line);
}

void log_queue_forget(void)
{
	queue.used = 0;
	queue.dropped = queue.admitted = 0;
}

bool log_queue_close(void)
{
	drain(CLOSING_WAIT_MS);
	log_divert(NULL);
	return !queue.used;
}

void log_count_dropped(void)
{
	queue.dropped++;
}

int64_t log_lines_dropped(void)
{
	return queue.dropped;
}
