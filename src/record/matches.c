// SPDX-License-Identifier: GPL-2.0-only
#include "record/matches.h"

#include <inttypes.h>
#include <string.h>

#include "record/workload.h"
#include "util/nearest.h"

static const char *const option_names[] = { "pid", "comm", "cgroup", "unit", "container" };

/* Returns whether the option is met, as one that was not given is. */
static bool offer(struct option_match *match, const char *typed, bool met, const char *candidate)
{
	struct nearest nearest = { .typed = typed };

	match->matched |= !typed || met;
	if (match->matched || !candidate)
		return !typed || met;
	nearest_offer(&nearest, candidate);
	/* Past half of the word, it is no slip of the fingers. */
	if (nearest.distance <= 1 + strlen(typed) / 2 &&
	    (!*match->nearest.text || nearest.distance < match->distance)) {
		match->nearest = format_text("%s", candidate);
		match->distance = nearest.distance;
	}
	return false;
}

void matches_offer(struct matches *matches, const struct process *process, bool pid_matches)
{
	const struct scope *scope = matches->scope;
	struct option_match *options = matches->options;
	const char *slash = scope->comm ? strrchr(scope->comm, '/') : NULL;
	bool met = true;

	if (matches->matched)
		return;
	met &= offer(&options[OPTION_PID],
		     scope->pid_count ? format_text("%" PRId64, scope->pids[0]).text : NULL,
		     pid_matches,
		     process->pid.known ? format_text("%" PRId64, process->pid.value).text : NULL);
	met &= offer(&options[OPTION_COMM], slash ? slash + 1 : scope->comm,
		     scope->comm && comm_matches(scope->comm, process->comm), process->comm);
	met &= offer(&options[OPTION_CGROUP], scope->cgroup,
		     scope->cgroup && cgroup_within(scope->cgroup, process->cgroup),
		     same_text(process->cgroup, "/") ? NULL : process->cgroup);
	met &= offer(&options[OPTION_UNIT], scope->unit,
		     scope->unit && in_unit(process, scope->unit), process->unit);
	met &= offer(&options[OPTION_CONTAINER], scope->container,
		     scope->container && in_container(process, scope->container),
		     process->container ? workload_name(process).text : NULL);
	matches->matched = met;
}

struct filter_match matches_record(struct matches *matches)
{
	struct filter_match record = { { &filter_match_type }, .matched = NUM(matches->matched) };

	for (size_t i = 0; !matches->matched && !record.nearest && i < PROCESS_OPTIONS; i++) {
		const struct option_match *match = &matches->options[i];

		if (match->matched || !*match->nearest.text)
			continue;
		matches->nearest = format_text("--%s %s", option_names[i], match->nearest.text);
		record.nearest = matches->nearest.text;
	}
	return record;
}
