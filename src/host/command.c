// SPDX-License-Identifier: GPL-2.0-only
#include "host/command.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/file_limit.h"
#include "host/proc_stat.h"
#include "util/units.h"

#define STOP_GRACE_NS (2 * NSEC_PER_SEC)

static bool is_executable(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

int command_find(const char *program)
{
	const char *search = getenv("PATH");

	if (strchr(program, '/')) {
		if (is_executable(program))
			return 0;
		return fail(ENOENT, "cannot run %s: %s; check the path after --", program,
			    access(program, F_OK) ? strerror(errno)
						  : "it is not an executable file");
	}
	for (const char *at = search ? search : "/bin:/usr/bin"; at;
	     at = strchr(at, ':'), at += !!at) {
		int length = (int)strcspn(at, ":");
		char *path = xasprintf("%.*s/%s", length ? length : 1, length ? at : ".", program);
		bool found = is_executable(path);

		free(path);
		if (found)
			return 0;
	}
	return fail(ENOENT, "cannot run %s: it is not in PATH; give its full path after --",
		    program);
}

/* Add slowpath's children, but for those in `except`, to a table of pids. */
static void list_children(struct hash_map *children, const struct hash_map *except)
{
	DIR *proc = opendir("/proc");

	for (struct dirent *entry; proc && (entry = readdir(proc));) {
		struct proc_stat stat;
		int64_t number;
		pid_t pid;

		if (parse_integer(entry->d_name, 1, INT32_MAX, &number))
			continue;
		pid = (pid_t)number;
		if (!proc_stat_read(pid, &stat) && stat.parent == getpid() &&
		    !(except && hash_map_find(except, &pid, sizeof(pid))))
			*(pid_t *)hash_map_get(children, &pid, sizeof(pid), sizeof(pid), NULL) =
				pid;
	}
	if (proc)
		closedir(proc);
}

static bool has_children(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
}

int command_start(struct command *command, char *const *argv, bool stdout_to_stderr)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t defaults, none;
	int error;

	if (has_children())
		list_children(&command->inherited, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	posix_spawn_file_actions_init(&actions);
	if (stdout_to_stderr)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	sigemptyset(&defaults);
	sigaddset(&defaults, SIGPIPE);
	sigaddset(&defaults, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	sigemptyset(&none);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	swap_file_limits();
	error = posix_spawnp(&command->pid, argv[0], &actions, &attributes, argv, environ);
	swap_file_limits();
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (error)
		return fail(error,
			    "cannot run %s: %s; a script needs a #! line that names an interpreter",
			    argv[0], strerror(error));
	return 0;
}

bool command_reap(struct command *command)
{
	struct hash_map running = { 0 };
	bool any;
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
		void *inherited = hash_map_find(&command->inherited, &pid, sizeof(pid));

		if (inherited)
			hash_map_remove(&command->inherited, inherited);
		else if (pid == command->pid && !command->exit_status.known)
			command->exit_status = NUM(WIFEXITED(status) ? WEXITSTATUS(status)
								     : 128 + WTERMSIG(status));
	}
	if (!hash_map_size(&command->inherited))
		return has_children();
	list_children(&running, &command->inherited);
	any = hash_map_size(&running);
	hash_map_clear(&running, NULL);
	return any;
}

void command_stop(struct command *command)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + STOP_GRACE_NS;
	struct hash_map asked = { 0 };

	/* As each child ends, its own children become ours. */
	while (command_reap(command)) {
		struct hash_map running = { 0 };

		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns) {
			log_warning("the command did not end on SIGTERM, and is still running");
			break;
		}
		list_children(&running, &command->inherited);
		hash_map_for_each(pid_t, pid, &running) {
			bool first;

			hash_map_get(&asked, pid, sizeof(*pid), 0, &first);
			if (first)
				kill(*pid, SIGTERM);
		}
		hash_map_clear(&running, NULL);
		usleep(20000);
	}
	hash_map_clear(&asked, NULL);
	hash_map_clear(&command->inherited, NULL);
}
