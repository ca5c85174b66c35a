// SPDX-License-Identifier: GPL-2.0-only
#include "probes/config.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cgroups.h"
#include "host/clock.h"
#include "host/command.h"
#include "host/files.h"

static int check_pid(int64_t pid)
{
	char *path = xasprintf("/proc/%" PRId64 "/status", pid), *status = read_text(path);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;
	int64_t process = line ? strtoll(line + strlen("\nTgid:"), NULL, 10) : 0;

	free(path);
	free(status);
	if (!process)
		return fail(ESRCH,
			    "there is no process %" PRId64
			    "; look it up with pgrep, or use --comm NAME",
			    pid);
	if (process != pid)
		return fail(ESRCH,
			    "%" PRId64 " is a thread of process %" PRId64 "; use --pid %" PRId64,
			    pid, process, process);
	return 0;
}

/* In a cgroup namespace, the mount's root is not the hierarchy's. */
static int set_cgroup(const char *given, struct config *config)
{
	char *copy = xstrdup(given), *rest = copy, *path = config->cgroup_path;
	uint64_t id = 0;
	int error = cgroup_find_id(given, &id);

	/* The kernel has just resolved this path, so it fits. */
	for (char *name; !error && (name = strsep(&rest, "/"));) {
		size_t length = strlen(path);

		if (!strcmp(name, "..") && length)
			*strrchr(path, '/') = '\0';
		else if (!strcmp(name, ".."))
			error = fail(EINVAL, "the cgroup %s leads out of the hierarchy", given);
		else if (*name && strcmp(name, ".") != 0)
			snprintf(path + length, CGROUP_PATH_SIZE - length, "/%s", name);
	}
	free(copy);
	if (!error)
		error = cgroup_find_id("/", &id);
	config->cgroup_root_id = id;
	return error;
}

int make_config(const struct session_options *options, struct config *config)
{
	const struct scope *scope = &options->scope;
	struct stat pid_ns;
	int error = 0;

	if (stat("/proc/self/ns/pid", &pid_ns))
		return fail(ENOENT,
			    "cannot read /proc/self/ns/pid: %s; mount /proc for this pid namespace",
			    strerror(errno));
	*config = (struct config){
		.pid_ns = pid_ns.st_ino,
		.self = getpid(),
	};
	for (size_t i = 0; !error && i < scope->pid_count; i++) {
		config->pids[i] = scope->pids[i];
		error = check_pid(scope->pids[i]);
	}
	config->began_ns = host_clock_ns(CLOCK_BOOTTIME);
	if (!error && scope->cgroup)
		error = set_cgroup(scope->cgroup, config);
	if (scope->comm)
		snprintf(config->comm, sizeof(config->comm), "%s", scope->comm);
	if (!error && options->command) {
		config->descendants_since_ns = config->began_ns;
		error = command_find(options->command[0]);
	}
	return error;
}
