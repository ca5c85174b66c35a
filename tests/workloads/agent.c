// SPDX-License-Identifier: GPL-2.0-only
/*
 * agent DIRECTORY: the tests' first process in a guest. Each line that it reads is a time limit in
 * seconds. It runs DIRECTORY/script, leaves the output in DIRECTORY/out and DIRECTORY/err, and
 * answers with the exit status, as timeout(1) would give it.
 *
 * It is not a shell loop, because an emulated guest takes a third of a second to start a program.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define GRACE_S 5
#define TIMED_OUT 124

static bool ends_within(int pidfd, int seconds)
{
	return MUST(poll(&(struct pollfd){ pidfd, POLLIN }, 1, seconds * 1000));
}

static int run(const char *script, int seconds, int out, int errors)
{
	pid_t pid = MUST(fork());
	int pidfd, status;
	bool late;

	if (!pid) {
		MUST(setpgid(0, 0));
		MUST(dup2(MUST(open("/dev/null", O_RDONLY | O_CLOEXEC)), STDIN_FILENO));
		MUST(dup2(out, STDOUT_FILENO));
		MUST(dup2(errors, STDERR_FILENO));
		MUST(execlp("bash", "bash", "-e", script, NULL));
	}
	pidfd = MUST(syscall(SYS_pidfd_open, pid, 0));
	late = !ends_within(pidfd, seconds);
	if (late) {
		kill(-pid, SIGTERM);
		kill(-pid, SIGCONT);
		if (!ends_within(pidfd, GRACE_S))
			kill(-pid, SIGKILL);
	}
	MUST(waitpid(pid, &status, 0));
	close(pidfd);
	if (late)
		return TIMED_OUT;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A new file each time, since a job that an earlier script left running still has the old one. */
static int fresh(const char *path)
{
	unlink(path);
	return MUST(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
}

static void hand_over(int fd, int directory, const char *name)
{
	int copy = MUST(openat(directory, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
	static char block[1 << 18];
	ssize_t size;

	for (off_t at = 0; (size = MUST(pread(fd, block, sizeof(block), at)));)
		at += MUST(write(copy, block, size));
	MUST(close(copy));
	close(fd);
}

int main(int argc, char **argv)
{
	char script[PATH_MAX], line[32];
	int directory;

	if (argc != 2)
		errx(2, "usage: agent DIRECTORY");
	directory = MUST(open(argv[1], O_PATH | O_CLOEXEC));
	snprintf(script, sizeof(script), "%s/script", argv[1]);
	MUST(mkdir("/run/work", 0755));
	MUST(chdir("/run/work"));
	/* Each category of a locale is a file that every program would open. */
	MUST(unsetenv("LANG"));
	MUST(setenv("LC_CTYPE", "C.UTF-8", true));
	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		int out = fresh("/run/out"), errors = fresh("/run/err");
		int status = run(script, (int)number(strtok(line, "\n")), out, errors);

		hand_over(out, directory, "out");
		hand_over(errors, directory, "err");
		printf("%d\n", status);
	}
	return 0;
}
