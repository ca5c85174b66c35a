// SPDX-License-Identifier: GPL-2.0-only
/* From the kernel's events and counts to a session's records. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "host/clock.h"
#include "probes/actors.h"
#include "probes/losses.h"
#include "probes/maps.h"
#include "probes/running.h"
#include "record/types/run.h"

/* More than the ring buffer holds: a flood must not keep the loop from its timers. */
#define MAX_EVENTS_PER_DRAIN 32768
#define LATE_NS (250 * NSEC_PER_MSEC)

/* Records */

void session_emit(struct session *session, struct record *record)
{
	const struct event_header *event = session->event;
	int64_t time_ns = event ? (int64_t)event->boot_ns : host_clock_ns(CLOCK_BOOTTIME);

	/* CPUs can fill the ring buffer a little out of order. */
	if (time_ns > session->latest_ns)
		session->latest_ns = time_ns;
	record->time_ns = session->latest_ns;
	/* The event's own wall time stays right even if the clock has been stepped since. */
	record->wall_ns =
		event ? (int64_t)event->tai_ns - session->tai_offset_ns : clock_ns(CLOCK_REALTIME);
	session_note_error(session, session->sink->take(session->sink, record));
}

void probe_emit(struct probe_run *run, const struct record_type *type, struct record *record)
{
	record->type = type;
	session_emit(run->session, record);
}

struct process probe_process(struct probe_run *run, const struct actor *actor)
{
	return process_of(run->bpf, &run->session->cgroup_paths, actor);
}

struct process probe_actor(struct probe_run *run, const struct actor *actor,
			   const struct actor_details *details)
{
	struct process process = probe_process(run, actor);

	add_actor_details(&process, details);
	return process;
}

const char *probe_placing_path(struct probe_run *run, const struct actor *actor)
{
	return placing_path_of(run->bpf, &run->session->cgroup_paths, actor);
}

/* Events */

int session_route_event(void *context, void *data, size_t size)
{
	struct session *session = context;
	const struct event_header *event = data;

	session->event = event;
	for (struct probe_run *run = session->runs; run < session->runs + session->run_count; run++)
		if ((int64_t)event->boot_ns >= session->began_ns && run->probe->event &&
		    !strncmp(event->probe, run->probe->name, sizeof(event->probe)))
			run->probe->event(run, event);
	session->event = NULL;
	return --session->events_left > 0 ? 0 : -EAGAIN;
}

void session_drain_events(struct session *session)
{
	session->tai_offset_ns = tai_offset_ns();
	session->events_left = MAX_EVENTS_PER_DRAIN;
	ring_buffer__consume(session->ring);
}

void probe_drain_events(struct probe_run *run)
{
	session_drain_events(run->session);
}

/* Intervals */

struct count_drain {
	struct probe_run *run;
	count_callback *visit;
};

static bool take_count(void *context, const void *key, const void *value)
{
	const struct count_value *counted = value;
	struct count_drain *taking = context;

	if (((const struct count_key *)key)->epoch == taking->run->session->shared->epoch)
		return false;
	if (counted->actor.pid && counted->count)
		taking->visit(taking->run, key, counted);
	return true;
}

void probe_take_counts(struct probe_run *run, const char *map, count_callback *visit)
{
	__u32 *used = &((struct count_data *)run->data)->table_used[!run->session->shared->epoch];

	if (*used)
		probe_fail(run, map_for_each(run->bpf, map, take_count,
					     &(struct count_drain){ run, visit }));
	*used = false;
}

/* Updating a map of maps returns only when every BPF program then running has finished. */
static int wait_for_programs(struct session *session)
{
	if (!bpf_map_update_elem(session->barrier_map, &(__u32){ 0 }, &session->barrier_value,
				 BPF_ANY))
		return 0;
	return fail(EIO, "cannot wait for the BPF programs: %s", strerror(errno));
}

static void close_epoch(struct session *session)
{
	session->shared->epoch ^= 1;
	session_note_error(session, wait_for_programs(session));
}

/* Counts that piled up while slowpath was stopped must not look like a burst. */
static void report_if_late(struct session *session)
{
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME), interval_ns = session->options->interval_ns;
	struct late_interval late = { .record.type = &late_interval_type,
				      .length_ns = NUM(now_ns - session->flushed_ns) };

	session->flushed_ns = now_ns;
	if (late.length_ns.value > interval_ns + LATE_NS)
		session_emit(session, &late.record);
}

void session_flush_probes(struct session *session, bool last)
{
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME), every_ns = session->options->restate_ns;
	bool restating = every_ns && now_ns - session->restated_ns >= every_ns;

	if (restating)
		session->restated_ns = now_ns;
	close_epoch(session);
	session_drain_events(session);
	report_if_late(session);
	for (struct probe_run *run = session->runs; run < session->runs + session->run_count;
	     run++) {
		run->restating = restating;
		if (run->probe->flush)
			run->probe->flush(run, last);
		run->restating = false;
	}
	guard_watch_flush(session, last);
	session->shared->interval++;
	report_losses(session, true);
	trim_cgroup_paths(&session->bpf, &session->cgroup_paths);
}

int64_t session_restated_ns(const struct session *session)
{
	return session->restated_ns;
}

int64_t session_bpf_time_ns(const struct session *session)
{
	int64_t ns = 0;

	for (size_t i = 0; i < session->bpf.program_count; i++) {
		struct bpf_prog_info info = { 0 };

		bpf_obj_get_info_by_fd(bpf_program__fd(session->bpf.programs[i].program), &info,
				       &(__u32){ sizeof(info) });
		ns += (int64_t)info.run_time_ns;
	}
	return ns;
}
