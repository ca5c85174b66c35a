// SPDX-License-Identifier: GPL-2.0-only
#include "views/page/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/private.h"
#include "views/stdout.h"

/* There is one standard output, and a signal handler needs the draft's name. */
static char *target, draft[32];
static int directory = -1;

static void abandon(int number)
{
	unlinkat(directory, draft, 0);
	signal(number, SIG_DFL);
	raise(number);
}

static int cannot_write(const char *path, int error)
{
	return fail(EIO, "cannot write %s: %s; name another path", path,
		    error == EPERM ? "it is another user's, or leads through their symbolic link"
				   : strerror(error));
}

/* A link stays, and the file that it names is replaced. */
static int find_target(const char *path)
{
	struct stat status;
	char name[32];
	int fd;

	if (lstat(path, &status) || !S_ISLNK(status.st_mode)) {
		target = xstrdup(path);
		return 0;
	}
	fd = open_trusted(path, O_PATH);
	if (fd < 0)
		return fd;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	target = realpath(name, NULL);
	close(fd);
	return target ? 0 : -ENOENT;
}

static const char *last_part(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static int open_draft(const char *path)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	unsigned int unique;
	int result = find_target(path), length;
	char *name;

	if (result)
		return cannot_write(path, -result);
	length = (int)(last_part(target) - target);
	name = xasprintf("%.*s.", length, target);
	directory = open(name, O_PATH | O_DIRECTORY);
	free(name);
	if (directory < 0 || faccessat(directory, ".", W_OK, 0) ||
	    (access(target, W_OK) && errno != ENOENT))
		return cannot_write(path, errno);
	if (getrandom(&unique, sizeof(unique), GRND_NONBLOCK) < 0)
		unique = getpid();
	snprintf(draft, sizeof(draft), ".slowpath-%08x", unique);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], abandon) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	name = xasprintf("%.*s%s", length, target, draft);
	result = open_private(name);
	free(name);
	return result;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat output;

	return !fstat(STDOUT_FILENO, &output) && output.st_dev == file->st_dev &&
	       output.st_ino == file->st_ino;
}

int open_destination(const char *path)
{
	struct stat status;
	bool exists = path && !stat(path, &status);
	int fd;

	if (!path || (exists && is_standard_output(&status)))
		return 0;
	fd = exists && !S_ISREG(status.st_mode) ? open_private(path) : open_draft(path);
	if (fd >= 0 && fd != STDOUT_FILENO) {
		dup2(fd, STDOUT_FILENO);
		close(fd);
	}
	return fd < 0 ? fd : 0;
}

int close_destination(int error)
{
	if (!error && *draft &&
	    (fflush(stdout) || ferror(stdout) || fsync(STDOUT_FILENO) ||
	     renameat(directory, draft, directory, last_part(target))))
		error = cannot_write(target, errno);
	if (error && *draft)
		unlinkat(directory, draft, 0);
	if (directory >= 0)
		close(directory);
	free(target);
	return error ? error : flush_stdout(NULL);
}
