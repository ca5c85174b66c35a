// SPDX-License-Identifier: GPL-2.0-only
/* adjtimex() calls, summed up per process and interval, since a time daemon makes many. */
#include <sys/param.h>
#include <sys/timex.h>

#include "probes/clock/clock.h"
#include "record/types/clock.h"

#define MAX_PPB 500000
#define LEAP_BITS (STA_INS | STA_DEL)
/* ADJ_OFFSET_SINGLESHOT less ADJ_OFFSET: the call is adjtime(), in microseconds. */
#define ADJ_ADJTIME 0x8000

struct adjtimex_caller {
	struct actor actor;
	struct actor_details details;
	struct clock_adjust record;
};

static struct steering *steering_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->steering;
}

static int kernel_status(void)
{
	struct timex timex = { 0 };

	return adjtimex(&timex) < 0 ? 0 : timex.status;
}

void steering_prepare(struct steering *steering)
{
	steering->leap_status = kernel_status() & LEAP_BITS;
}

static void emit_writer(struct probe_run *run, struct adjtimex_caller *writer)
{
	writer->record.process = probe_actor(run, &writer->actor, &writer->details);
	probe_emit(run, &clock_adjust_type, &writer->record.record);
	hash_map_remove(&steering_of(run)->writers, writer);
}

static int64_t slew_ns(const struct adjustment *request)
{
	bool nano = request->modes & ADJ_NANO ||
		    (!(request->modes & ADJ_MICRO) && kernel_status() & STA_NANO);
	int64_t ns;

	if (nano && !(request->modes & ADJ_ADJTIME))
		return request->offset;
	return __builtin_mul_overflow(request->offset, NSEC_PER_USEC, &ns) ? INT64_MAX : ns;
}

static void apply(struct steering *steering, struct clock_adjust *record,
		  const struct adjustment *request)
{
	int leap = request->status & LEAP_BITS;

	record->count = NUM(record->count.value + 1);
	if (request->modes & ADJ_OFFSET)
		record->slew_ns = NUM(slew_ns(request));
	if (request->modes & ADJ_ADJTIME)
		return;
	/* Parts per million, with a 16-bit fraction. The kernel takes more, but applies 500. */
	if (request->modes & ADJ_FREQUENCY)
		record->frequency_ppb =
			NUM(MAX(-MAX_PPB, MIN(MAX_PPB, request->freq * 1000 / 65536)));
	if (request->modes & ADJ_TICK)
		record->tick_ns = NUM(request->tick * NSEC_PER_USEC);
	if (request->modes & ADJ_TAI)
		record->tai_offset_s = NUM(request->constant);
	if (request->modes & ADJ_STATUS && leap != steering->leap_status) {
		record->leap = leap & STA_INS ? "insert" : leap ? "delete" : "cancel";
		steering->leap_status = leap;
	}
}

void steering_event(struct probe_run *run, const struct clock_adjust_event *event)
{
	struct steering *steering = steering_of(run);
	struct adjtimex_caller *writer;

	/* That is a step and nothing else. */
	if (event->request.modes & ADJ_SETOFFSET &&
	    !(event->request.modes & ~(ADJ_SETOFFSET | ADJ_NANO | ADJ_MICRO)))
		return;
	writer = hash_map_get(&steering->writers, &event->actor, offsetof(struct actor, cgroup_id),
			      sizeof(*writer), NULL);
	writer->actor = event->actor;
	writer->details = event->details;
	apply(steering, &writer->record, &event->request);
	if (writer->record.leap)
		emit_writer(run, writer);
}

void steering_flush(struct probe_run *run)
{
	hash_map_for_each(struct adjtimex_caller, writer, &steering_of(run)->writers)
		emit_writer(run, writer);
}
