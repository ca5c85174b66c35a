// SPDX-License-Identifier: GPL-2.0-only
/*
 * adjtimex() calls, summed up per process and interval, since a time daemon makes many. They are
 * played against a copy of the kernel's settings, which shows the calls that change nothing.
 */
#include "probes/clock/clock.h"

#define LEAP_BITS (STA_INS | STA_DEL)
/* ADJ_OFFSET_SINGLESHOT less ADJ_OFFSET: the call is adjtime(), in microseconds. */
#define ADJ_ADJTIME 0x8000
/* A program that reads the rate and writes it back may round it differently. */
#define ROUNDING_PPB 2

struct adjtimex_caller {
	struct actor actor;
	struct actor_details details;
	struct clock_adjust record;
};

static struct steering *steering_of(struct probe_run *run)
{
	return &((struct clock_state *)run->state)->steering;
}

void steering_start(struct probe_run *run, const struct timex_state *state)
{
	steering_of(run)->settings = *state;
}

/* A call can be in force before its event is read, so one disagreement proves no loss. */
void steering_compare(struct probe_run *run, const struct timex_state *state)
{
	struct steering *steering = steering_of(run);
	bool disagrees = set_rate_ppb(&state->timex) != set_rate_ppb(&steering->settings.timex);

	/* The kernel uses slews up, and its PLL moves the frequency, without any call. */
	if (!state->error && (disagrees ? steering->disagreed : !steering->called)) {
		int leap = steering->settings.timex.status & LEAP_BITS;

		steering->settings = *state;
		steering->settings.timex.status = (state->timex.status & ~LEAP_BITS) | leap;
	}
	steering->disagreed = disagrees;
	steering->called = false;
}

static void emit_writer(struct probe_run *run, struct adjtimex_caller *writer)
{
	writer->record.process = probe_actor(run, &writer->actor, &writer->details);
	probe_emit(run, &clock_adjust_type, &writer->record.record);
	hash_map_remove(&steering_of(run)->writers, writer);
}

/* In the kernel's order, since the status decides what the same call's offset means. */
static void apply_status(struct timex *timex, struct clock_adjust *record,
			 const struct adjustment *request)
{
	int leap = request->status & LEAP_BITS;

	if (request->modes & ADJ_STATUS) {
		if (leap != (timex->status & LEAP_BITS))
			record->leap = leap & STA_INS ? "insert" : leap ? "delete" : "cancel";
		if (timex->status & STA_PLL && !(request->status & STA_PLL))
			timex->status = 0;
		timex->status = (timex->status & STA_RONLY) | (request->status & ~STA_RONLY);
	}
	if (request->modes & ADJ_NANO)
		timex->status |= STA_NANO;
	if (request->modes & ADJ_MICRO)
		timex->status &= ~STA_NANO;
	if (request->modes & ADJ_TAI)
		record->tai_offset_s = NUM(request->constant);
}

/* Each returns whether the call changed anything. */
static bool apply_slew(struct steering *steering, struct clock_adjust *record,
		       const struct adjustment *request)
{
	struct timex_state *settings = &steering->settings;
	bool by_pll = !(request->modes & ADJ_ADJTIME), changed;
	int64_t *pending_ns = by_pll ? &settings->pll_ns : &settings->adjtime_ns;
	int64_t unit_ns = by_pll && settings->timex.status & STA_NANO ? 1 : NSEC_PER_USEC;

	record->slew_ns.known = true;
	if (__builtin_mul_overflow(request->offset, unit_ns, &record->slew_ns.value))
		record->slew_ns.value = request->offset < 0 ? -INT64_MAX : INT64_MAX;
	if (by_pll && !(settings->timex.status & STA_PLL) && !settings->error)
		return false;
	changed = *pending_ns || request->offset;
	*pending_ns = record->slew_ns.value;
	return changed;
}

static bool apply_rate(struct steering *steering, struct clock_adjust *record,
		       const struct adjustment *request)
{
	struct timex *timex = &steering->settings.timex;
	int64_t before_ppb = set_rate_ppb(timex);

	if (request->modes & ADJ_FREQUENCY) {
		timex->freq = request->freq;
		record->frequency_ppb = NUM(frequency_ppb(request->freq));
	}
	if (request->modes & ADJ_TICK) {
		timex->tick = request->tick;
		record->tick_ns = NUM(request->tick * NSEC_PER_USEC);
	}
	if (!timex->tick)
		return true;
	record->rate_ppb = NUM(set_rate_ppb(timex));
	return magnitude(record->rate_ppb.value - before_ppb) > ROUNDING_PPB;
}

static void apply(struct probe_run *run, struct clock_adjust *record,
		  const struct clock_adjust_event *event)
{
	const struct adjustment *request = &event->request;
	int64_t time_ns = (int64_t)event->header.boot_ns;
	struct steering *steering = steering_of(run);
	bool by_adjtime = request->modes & ADJ_ADJTIME, slewed = false, set = false;

	if (!by_adjtime)
		apply_status(&steering->settings.timex, record, request);
	if (request->modes & ADJ_OFFSET)
		slewed = apply_slew(steering, record, request);
	if (!by_adjtime && request->modes & (ADJ_FREQUENCY | ADJ_TICK))
		set = apply_rate(steering, record, request);
	if (!by_adjtime && request->modes & ADJ_MAXERROR)
		sync_note_update(run, event);
	if (!by_adjtime && request->modes & ADJ_ESTERROR)
		rate_note_estimate(run);
	if (slewed && request->offset)
		rate_note_slew(run, record, !by_adjtime);
	if (set && record->rate_ppb.known)
		rate_note_setting(run, record, time_ns);
	record->count = NUM(record->count.value + 1);
	record->changes = NUM(record->changes.value + (slewed || set));
	if (!slewed && !set)
		return;
	record->last_change_ns = NUM(time_ns);
	if (!record->first_change_ns.known)
		record->first_change_ns = NUM(time_ns);
}

void steering_event(struct probe_run *run, const struct clock_adjust_event *event)
{
	struct steering *steering = steering_of(run);
	struct adjtimex_caller *writer;

	steering->called = true;
	/* That is a step and nothing else. */
	if (event->request.modes & ADJ_SETOFFSET &&
	    !(event->request.modes & ~(ADJ_SETOFFSET | ADJ_NANO | ADJ_MICRO))) {
		apply_status(&steering->settings.timex, &(struct clock_adjust){ 0 },
			     &event->request);
		return;
	}
	writer = hash_map_get(&steering->writers, &event->actor, offsetof(struct actor, cgroup_id),
			      sizeof(*writer), NULL);
	writer->actor = event->actor;
	writer->details = event->details;
	writer->record.record.type = &clock_adjust_type;
	writer->record.process = probe_actor(run, &writer->actor, &writer->details);
	daemons_note_actor(run, &writer->record.process);
	apply(run, &writer->record, event);
	if (writer->record.leap)
		emit_writer(run, writer);
}

void steering_flush(struct probe_run *run)
{
	hash_map_for_each(struct adjtimex_caller, writer, &steering_of(run)->writers)
		emit_writer(run, writer);
}
