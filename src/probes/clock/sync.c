// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's NTP state, and how often a daemon renews its bound on the clock's error. */
#include <sys/param.h>

#include "probes/clock/clock.h"

/* A daemon can set the bound several times for one reply. */
#define SAME_UPDATE_NS (20 * NSEC_PER_MSEC)

static struct sync *sync_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->sync;
}

void sync_note_update(struct probe_run *run, const struct clock_adjust_event *event)
{
	struct sync *sync = sync_of(run);
	int64_t gap_ns = (int64_t)event->header.boot_ns - sync->updated_ns;

	if (event->actor.pid != sync->updater.pid)
		sync->gaps = 0;
	else if (gap_ns > SAME_UPDATE_NS)
		sync->gaps_ns[sync->gaps++ % UPDATES_KEPT] = gap_ns;
	sync->updater = event->actor;
	sync->updated_ns = (int64_t)event->header.boot_ns;
}

static struct num longest_gap_ns(const struct sync *sync)
{
	int64_t longest_ns = 0;

	for (size_t i = 0; i < UPDATES_KEPT; i++)
		longest_ns = MAX(longest_ns, sync->gaps_ns[i]);
	return NUM_IF(sync->gaps >= UPDATES_KEPT, longest_ns);
}

static bool same_in_kind(const struct host_ntp *a, const struct host_ntp *b)
{
	return a->synchronized.value == b->synchronized.value &&
	       has_error_bound(a) == has_error_bound(b) && a->leap_s.value == b->leap_s.value &&
	       a->tai_offset_s.value == b->tai_offset_s.value &&
	       same_text(a->unfounded, b->unfounded);
}

static bool same_numbers(const struct record *a, const struct record *b)
{
	for (size_t i = 0; i < a->type->field_count; i++) {
		const struct field *field = &a->type->fields[i];

		if (field->kind == FIELD_INTEGER &&
		    ((const struct num *)field_in(a, field))->value !=
			    ((const struct num *)field_in(b, field))->value)
			return false;
	}
	return true;
}

void sync_report(struct probe_run *run, const struct timex_state *state)
{
	struct clock_state *clock = run->state;
	struct sync *sync = &clock->sync;
	struct host_ntp ntp = ntp_record(state, &clock->daemons.running);

	if (state->error)
		return;
	ntp.record.type = &host_ntp_type;
	if (sync->updater.pid) {
		ntp.updated_ns = NUM(sync->updated_ns);
		ntp.updated_by = sync->updater.comm;
		ntp.update_gap_ns = longest_gap_ns(sync);
	}
	if (sync->reported && same_in_kind(&ntp, sync->reported)) {
		if (same_numbers(&ntp.record, &sync->reported->record))
			return;
		ntp.minor = NUM(true);
	}
	probe_emit(run, &host_ntp_type, &ntp.record);
	record_keep(&sync->reported, &ntp.record);
}
