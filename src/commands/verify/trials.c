// SPDX-License-Identifier: GPL-2.0-only
#include "commands/verify/trials.h"

#include <errno.h>
#include <string.h>

#include "record/json.h"

static void report(struct trials *trials, struct promise_trial trial)
{
	trial.record.type = &promise_trial_type;
	trial.rule = trials->rule->name;
	record_print_json(trials->out, &trial.record);
}

void report_count(struct trials *trials, const char *what, int64_t count, int64_t expected)
{
	report(trials, (struct promise_trial){ .trial = what,
					       .value = NUM(count),
					       .min = NUM(expected),
					       .max = NUM(expected) });
}

void report_time(struct trials *trials, const char *what, int64_t ns, struct num min_ns,
		 struct num max_ns)
{
	report(trials, (struct promise_trial){ .trial = what,
					       .unit = "ns",
					       .value = NUM(ns),
					       .min = min_ns,
					       .max = max_ns });
}

void report_obstacle(struct trials *trials, const char *what, const char *why, const char *remedy)
{
	report(trials,
	       (struct promise_trial){ .trial = what, .unmeasured = why, .remedy = remedy });
}

void report_unmeasured(struct trials *trials, const char *what, const char *why)
{
	report_obstacle(trials, what, why, "Run slowpath verify again while the host is quiet.");
}

void report_inapplicable(struct trials *trials, const char *why)
{
	report(trials, (struct promise_trial){ .trial = "anything", .inapplicable = why });
}

static const char *remedy_for(int error)
{
	switch (error) {
	case EPERM:
	case EACCES:
	case EROFS:
		return "Run slowpath verify as root, outside any container or sandbox. With --disruptive, first lift any guard with slowpath guard --off.";
	case ENOSPC:
		return "Raise the sysctls user.max_net_namespaces and user.max_time_namespaces, which limit the namespaces that it can make.";
	case EMFILE:
		return "Raise the limit on open files, with ulimit -n 1024.";
	case EAGAIN:
	case ENOMEM:
		return "Raise the limits on its processes and memory, or run it again when more is free.";
	default:
		return "Look in the kernel log for the cause, and run slowpath verify again.";
	}
}

void report_error(struct trials *trials, const char *step, int error)
{
	report_obstacle(trials, "anything",
			format_text("%s failed (%s)", step,
				    error == -ECHILD ? "its process was killed" : strerror(-error))
				.text,
			remedy_for(-error));
}
