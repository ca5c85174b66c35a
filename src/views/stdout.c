// SPDX-License-Identifier: GPL-2.0-only
#include "views/stdout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/stream.h"
#include "record/json.h"

static struct stream piped_out = { STDOUT_FILENO }, piped_errors = { STDERR_FILENO };

static ssize_t write_piped(void *stream, const char *data, size_t size)
{
	return stream_write(stream, data, size) ? (ssize_t)size : 0;
}

static void replace_if_piped(FILE **file, struct stream *stream, int buffering)
{
	struct stat status;

	if (fstat(stream->fd, &status) || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return;
	*file = must_have(
		fopencookie(stream, "w", (cookie_io_functions_t){ .write = write_piped }));
	setvbuf(*file, NULL, buffering, 0);
}

void prepare_standard_streams(void)
{
	/*
	 * Opened the wrong way round, so that using it still fails. open() takes the lowest number.
	 */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			exit(EXIT_CANNOT_RUN);
	replace_if_piped(&stdout, &piped_out, _IOFBF);
	replace_if_piped(&stderr, &piped_errors, _IOLBF);
}

int flush_stdout(struct sink *sink)
{
	static int result;
	int error;

	if (result || (!fflush(stdout) && !ferror(stdout)))
		return result;
	error = piped_out.error ? piped_out.error : errno;
	result = error == EPIPE
			 ? -EPIPE
			 : fail(EIO, "cannot write to standard output: %s", stream_problem(error));
	return result;
}

static int take_json(struct sink *sink, const struct record *record)
{
	static struct checksum written;

	recording_print_json(stdout, record, &written);
	return ferror(stdout) ? flush_stdout(sink) : 0;
}

struct sink json_output = { take_json, flush_stdout };

void set_colour(const char *code)
{
	const char *refusal = getenv("NO_COLOR");

	if (isatty(STDOUT_FILENO) && !(refusal && *refusal) && !same_text(getenv("TERM"), "dumb"))
		printf("\033[%sm", code);
}
