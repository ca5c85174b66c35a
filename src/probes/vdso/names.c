// SPDX-License-Identifier: GPL-2.0-only
#include "probes/vdso/names.h"

#include <string.h>

#include "bpf/names.h"
#include "probes/maps.h"
#include "probes/session.h"
#include "probes/timens/timens.h"
#include "record/types/names.h"

#define SCAN_PERIOD_NS (30 * NSEC_PER_SEC)

struct name_scan {
	struct probe_run *run;
	struct names *names;
};

static void report(void *context, const void *item)
{
	const struct name_event *event = item;
	const struct name_scan *scan = context;
	struct name_key key = { .cgroup_id = event->actor.cgroup_id,
				.offsets = event->time.offsets };
	struct process_seen record = { 0 };
	bool fresh;

	memcpy(key.comm, event->actor.comm, strnlen(event->actor.comm, COMM_SIZE));
	hash_map_get(&scan->names->reported, &key, sizeof(key), 0, &fresh);
	if (!fresh)
		return;
	record.process = probe_process(scan->run, &event->actor);
	if (!offsets_are_zero(event->time.offsets))
		record.time = namespace_of(&event->time);
	probe_emit(scan->run, &process_seen_type, &record.record);
}

void names_run_scan(struct probe_run *run, struct names *names)
{
	for (size_t i = 0; i < run->probe->signal_count; i++)
		if (run->signals[i].source && run->signals[i].source->hooks &&
		    !strcmp(run->signals[i].source->hooks->program, "names_scan"))
			probe_fail(run,
				   run_iterator(run->bpf, "names_scan", sizeof(struct name_event),
						report, &(struct name_scan){ run, names }));
}

void names_event(struct probe_run *run, struct names *names, const struct event_header *event)
{
	report(&(struct name_scan){ run, names }, event);
}

void names_end_interval(struct probe_run *run, struct names *names, bool last)
{
	names->waited_ns += run->options->interval_ns;
	if (!last && !run->restating && names->waited_ns < SCAN_PERIOD_NS)
		return;
	names->waited_ns = 0;
	if (run->restating || hash_map_size(&names->reported) >= MAX_NAMES)
		names_release(names);
	probe_fail(run, map_clear(run->bpf, "vdso_names"));
	names_run_scan(run, names);
}

void names_release(struct names *names)
{
	hash_map_clear(&names->reported, NULL);
}
