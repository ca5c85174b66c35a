// SPDX-License-Identifier: GPL-2.0-only
#include "host/running_matches.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/cgroups.h"
#include "host/tree.h"
#include "host/workloads.h"
#include "record/types/names.h"
#include "util/units.h"

#define MAX_WORDS 256

struct match_search {
	struct sink sink;
	struct workload_namer namer;
	struct matches *matches;
};

/* --pid has been checked against /proc already. */
static int offer(struct sink *sink, const struct record *record)
{
	matches_offer(container_of(sink, struct match_search, sink)->matches,
		      record_process(record), true);
	return 0;
}

static void look_at(void *context, const char *name)
{
	struct process_seen seen = { .record.type = &process_seen_type };
	struct match_search *search = context;
	char *comm, *cgroup, *unit, *container;
	int64_t pid;

	if (search->matches->matched || parse_integer(name, 1, INT32_MAX, &pid) || pid == getpid())
		return;
	seen.process.comm = comm = tree_text("", "/proc/%s/comm", name);
	seen.process.cgroup = cgroup = line_after(tree_open("", "/proc/%s/cgroup", name), "0::");
	seen.process.unit = unit = cgroup ? cgroup_unit(cgroup) : NULL;
	seen.process.container = container = cgroup ? cgroup_container(cgroup) : NULL;
	if (comm)
		search->namer.sink.take(&search->namer.sink, &seen.record);
	free(comm);
	free(cgroup);
	free(unit);
	free(container);
}

void match_running_processes(struct matches *matches)
{
	struct match_search search = { .sink.take = offer, .matches = matches };

	workload_namer_init(&search.namer, "", &search.sink);
	tree_list("", "/proc", look_at, &search);
	workload_namer_release(&search.namer);
}

void match_command(struct matches *matches, char *const *command)
{
	int words = 0;

	for (; *command; command++) {
		char *copy = xstrdup(*command), *rest = copy;

		for (char *word; words < MAX_WORDS && (word = strsep(&rest, " \t\n;&|"));) {
			words++;
			if (*word)
				matches_offer(matches, &(struct process){ .comm = basename(word) },
					      true);
		}
		free(copy);
	}
	/* That it names a program does not show that the program ran. */
	matches->matched = false;
}
