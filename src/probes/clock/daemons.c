// SPDX-License-Identifier: GPL-2.0-only
/* The time daemons that run, from a walk of the kernel's list of processes. */
#include <bpf/bpf.h>

#include "host/clock.h"
#include "probes/clock/clock.h"
#include "probes/maps.h"

/* The walk takes about a millisecond for each ten thousand processes. */
#define SCAN_EVERY_NS (10 * NSEC_PER_SEC)

static struct daemons *daemons_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->daemons;
}

void daemons_note_actor(struct probe_run *run, const struct process *process)
{
	struct daemons *daemons = daemons_of(run);

	if (is_time_daemon(process->comm) && !daemon_of(&daemons->running, process))
		daemons->next_scan_ns = 0;
}

static void list_daemon(struct probe_run *run, __u32 slot, struct hash_map *running)
{
	struct host_time_daemon record = { .record.type = &host_time_daemon_type };
	struct time_daemon found;

	if (bpf_map_lookup_elem(map_fd(run->bpf, "clock_daemons"), &slot, &found))
		return;
	record.process = probe_actor(run, &found.actor, &found.details);
	record.outside_pid_ns = NUM_IF(!found.visible, true);
	record_keep(hash_map_append(running, sizeof(void *)), &record.record);
	if (!daemon_of(&daemons_of(run)->running, &record.process))
		probe_emit(run, &host_time_daemon_type, &record.record);
}

void daemons_scan(struct probe_run *run, bool at_once)
{
	struct daemons *daemons = daemons_of(run);
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME);
	struct hash_map running = { 0 };
	int count;

	if (!probe_mechanism(run, CLOCK_DAEMONS) || (!at_once && now_ns < daemons->next_scan_ns))
		return;
	daemons->next_scan_ns = now_ns + SCAN_EVERY_NS;
	count = run_program(run->bpf, "clock_scan");
	probe_fail(run, count);
	for (int slot = 0; slot < count; slot++)
		list_daemon(run, slot, &running);
	hash_map_for_each(struct host_time_daemon *, daemon, &daemons->running) {
		if (daemon_of(&running, &(*daemon)->process))
			continue;
		(*daemon)->removed = NUM(true);
		probe_emit(run, &host_time_daemon_type, &(*daemon)->record);
	}
	daemons_release(daemons);
	daemons->running = running;
}

void daemons_release(struct daemons *daemons)
{
	hash_map_clear(&daemons->running, record_free_at);
}
