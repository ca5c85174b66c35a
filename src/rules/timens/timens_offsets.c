// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "record/types/names.h"
#include "record/types/timens.h"
#include "record/workload.h"
#include "rules/rule.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_WORKLOADS 4096

enum {
	MAX_OFFSET
};

/* The first of a workload's processes that was seen under its largest offset. */
struct resident {
	struct record *record;
	struct time_namespace time;
};

struct state {
	const struct terms *terms;
	struct table offenders; /* of struct resident */
	int64_t largest_ns;
};

static int64_t larger_offset(const struct time_namespace *time)
{
	int64_t monotonic_ns = magnitude(time->monotonic_ns.value);
	int64_t boottime_ns = magnitude(time->boottime_ns.value);

	return monotonic_ns > boottime_ns ? monotonic_ns : boottime_ns;
}

static void note_resident(struct state *state, const struct time_namespace *time,
			  const struct record *record)
{
	struct resident *resident;

	if (!time || !terms_cover_process(state->terms, record_process(record)))
		return;
	if (larger_offset(time) > state->largest_ns)
		state->largest_ns = larger_offset(time);
	if (larger_offset(time) <= terms_number(state->terms, MAX_OFFSET).value ||
	    table_size(&state->offenders) == MAX_WORKLOADS)
		return;
	resident = table_get_named(&state->offenders, sizeof(*resident), NULL, "%s",
				   workload_name(record_process(record)).text);
	if (resident->record && larger_offset(time) <= larger_offset(&resident->time))
		return;
	record_keep(&resident->record, record);
	resident->time = *time;
}

/* Offsets count once a process lives under them: one that only writes them is outside. */
static void observe(void *context, const struct record *record)
{
	const struct timens_offsets *offsets = RECORD_AS(timens_offsets, record);
	const struct timens_members *members = RECORD_AS(timens_members, record);
	const struct timens_enter *entry = RECORD_AS(timens_enter, record);
	const struct process_seen *seen = RECORD_AS(process_seen, record);
	struct state *state = context;

	if (entry)
		note_resident(state, &entry->time, record);
	else if (members && !members->out_of_scope.value)
		note_resident(state, &members->time, record);
	else if (seen)
		note_resident(state, &seen->time, record);
	else if (offsets && same_text(offsets->cause, "present") && !offsets->for_children.value)
		note_resident(state, &offsets->time, record);
}

static void judge(void *context, struct hearing *hearing)
{
	struct state *state = context;
	struct words limit = show_duration(terms_number(state->terms, MAX_OFFSET).value);
	int64_t lost = hearing_lost(hearing, "timens.entries");
	/* Otherwise whoever first entered a namespace speaks for all who are born in it. */
	bool narrowed =
		selector_keys(&state->terms->clause.selector) || *hearing_filter(hearing).text;
	struct finding *finding;

	if (narrowed)
		lost = add_clamped(lost, hearing_lost(hearing, "vdso.processes"));
	table_for_each(struct resident, resident, &state->offenders) {
		finding = add_finding(hearing, RESULT_FAIL, "%s",
				      process_name(record_process(resident->record)).text);
		key_finding(finding, "%s", workload_name(record_process(resident->record)).text);
		append(&finding->reason,
		       "It runs in time:[%" PRId64 "], with %s, against a limit of %s.",
		       resident->time.ns.value, offsets_name(&resident->time).text, limit.text);
		append(&finding->remedy,
		       "Offsets cannot change under a running process. Start it afresh rather than from a checkpoint, and take timeOffsets out of its container's configuration.");
		finding->weight = larger_offset(&resident->time);
		add_evidence(finding, "ns", resident->time.ns);
		add_evidence(finding, "monotonic_ns", resident->time.monotonic_ns);
		add_evidence(finding, "boottime_ns", resident->time.boottime_ns);
	}
	if (table_size(&state->offenders))
		return;
	finding = add_finding(hearing, RESULT_PASS, "%s",
			      terms_subject(state->terms, "all processes").text);
	if (state->largest_ns)
		append(&finding->reason, "The largest offset was %s, within the limit of %s.",
		       show_duration(state->largest_ns).text, limit.text);
	else
		append(&finding->reason, "No process ran under a time offset.");
	add_evidence(finding, "largest_ns", NUM(state->largest_ns));
	if (same_text(hearing_signal(hearing, "timens.members"), SIGNAL_MISSING)) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But the processes that ran before could not be listed.");
		append(&finding->remedy,
		       "The first lines of slowpath trace --probe timens say why.");
	} else if (narrowed && hearing_missed(hearing, "vdso.processes")) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But a brief process that inherits its namespace leaves no record without the vdso probe.");
		append(&finding->remedy, "Run again with the vdso probe too.");
	} else if (lost) {
		doubt_finding(finding, lost);
	}
}

static void release(void *context)
{
	table_clear(&((struct state *)context)->offenders, record_free_at);
}

const struct rule timens_offsets_rule = {
	.name = "timens-offsets",
	.help = "no process runs under a large time-namespace offset",
	.signal = "timens.entries",
	.further_signals = "vdso.processes",
	.on_request = true,
	.selectors = BY_PROCESS,
	.parameters = { { "max_offset",
			  PARAMETER_DURATION,
			  "the largest offset, either way",
			  { 0, true } } },
	TERMS_IN(struct state),
	.observe = observe,
	.judge = judge,
	.release = release,
};
