// SPDX-License-Identifier: GPL-2.0-only
#include "probes/base.h"

#include <errno.h>
#include <string.h>

#include "probes/family.h"

enum {
	FTRACE,
	FORKS
};

static const struct signal signals[] = {
	[FTRACE] = { "ftrace", .sources = { { BY_FENTRY, HOOKS(HOOK("ftrace_sysctl")) } } },
	[FORKS] = { "forks", .sources = { { BY_TRACEPOINT, HOOKS(HOOK("family_fork")) } } },
};

static int follow_descendants(struct probe_run *run)
{
	if (!run->signals[FORKS].source)
		return fail(
			EPERM,
			"cannot follow the children of --pid (%s); use --cgroup or --comm instead",
			run->signals[FORKS].refused);
	return note_descendants(run->bpf, &run->options->scope);
}

const struct probe *base_probe_for(const struct session_options *options)
{
	static const struct probe plain = {
		.name = BASE_PROBE_NAME,
		.signals = signals,
		.signal_count = FTRACE + 1,
	};
	static const struct probe with_pids = {
		.name = BASE_PROBE_NAME,
		.signals = signals,
		.signal_count = FORKS + 1,
		.prepare = follow_descendants,
	};

	return options->scope.pid_count ? &with_pids : &plain;
}

bool is_base_signal(const char *name)
{
	return !strncmp(name, BASE_PROBE_NAME ".", strlen(BASE_PROBE_NAME "."));
}

bool is_base_program(const struct attached_program *attached)
{
	return attached->signals && is_base_signal(attached->signals);
}
