// SPDX-License-Identifier: GPL-2.0-only
/* Attach the probes for a moment, to learn which can and what state they find. */
#include <stdlib.h>
#include <string.h>

#include "commands/doctor/scan.h"
#include "host/privileges.h"
#include "host/tree.h"
#include "probes/header.h"
#include "record/types/clocksource.h"
#include "record/types/guard.h"
#include "util/text.h"

struct collector {
	struct sink sink;
	struct probe_trial *trial;
};

/* Counts and events of so short a run would mislead. Some losses, though, hide state. */
static bool describes_state(const struct record *record)
{
	const struct timens_offsets *offsets = RECORD_AS(timens_offsets, record);
	const struct loss *loss = RECORD_AS(loss, record);

	if (offsets)
		return same_text(offsets->cause, "present");
	if (loss)
		return list_has("map_full cgroup_unnamed", " ", loss->cause);
	/* doctor reads these itself, as it must without the probe. */
	if (record->type == &clock_source_type || record->type == &clock_rate_type ||
	    record->type == &host_ntp_type || record->type == &guard_state_type)
		return false;
	return record->type->lasts &&
	       (record->type->views.topic || record->type == &timens_members_type);
}

static void keep_daemon(struct probe_trial *trial, const struct host_time_daemon *daemon)
{
	void *slot = hash_map_get(&trial->daemons, &daemon->process.pid.value, sizeof(int64_t),
				  sizeof(void *), NULL);

	record_keep(slot, &daemon->record);
	if (!daemon->removed.value)
		return;
	record_free_at(slot);
	hash_map_remove(&trial->daemons, slot);
}

static int collect(struct sink *sink, const struct record *record)
{
	struct probe_trial *trial = container_of(sink, struct collector, sink)->trial;

	if (record->type == &header_type)
		record_keep(&trial->header, record);
	else if (record->type == &host_time_daemon_type)
		keep_daemon(trial, (const void *)record);
	else if (describes_state(record))
		record_keep(hash_map_append(&trial->records, sizeof(void *)), record);
	return 0;
}

/* A header in which every signal is missing. */
static struct header *header_without_probes(const struct session_options *options, char *why)
{
	struct probe_run *runs;
	struct header *header;
	size_t count = 0;

	while (probes[count])
		count++;
	runs = xalloc(count * sizeof(*runs));
	for (size_t i = 0; i < count; i++)
		runs[i] = (struct probe_run){ .probe = probes[i], .signals[0].refused = why };
	header = make_header(options, runs, count);
	free(runs);
	return header;
}

void try_probes(const char *root, const struct session_options *options, struct probe_trial *trial)
{
	struct collector collector = { { collect }, trial };

	if (!tree_is_live(root))
		trial->obstacle = xstrdup("they need a running kernel");
	else if (!has_tracing_privileges())
		trial->obstacle = xstrdup("they need CAP_BPF and CAP_PERFMON");
	else if (run_session(options, &collector.sink))
		trial->obstacle = xstrdup(last_error());
	if (!trial->header)
		trial->header = header_without_probes(options, trial->obstacle);
	trial->header->interval_ns = trial->header->duration_ns = (struct num){ 0 };
}

void free_probe_trial(struct probe_trial *trial)
{
	record_free(trial->header);
	hash_map_clear(&trial->records, record_free_at);
	hash_map_clear(&trial->daemons, record_free_at);
	free(trial->obstacle);
}
