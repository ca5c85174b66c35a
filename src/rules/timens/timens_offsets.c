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
struct shifted_process {
	struct record *record;
	struct time_namespace time;
};

struct timens_offsets_state {
	const struct rule_instance *instance;
	struct hash_map workloads; /* of struct shifted_process */
	int64_t largest_ns;
};

static void note_shifted(struct timens_offsets_state *state, const struct time_namespace *time,
			 const struct record *record)
{
	struct shifted_process *shifted;

	if (!time || !instance_covers_process(state->instance, record_process(record)))
		return;
	if (largest_offset_ns(time) > state->largest_ns)
		state->largest_ns = largest_offset_ns(time);
	if (largest_offset_ns(time) <= instance_number(state->instance, MAX_OFFSET).value ||
	    hash_map_size(&state->workloads) == MAX_WORKLOADS)
		return;
	shifted = hash_map_get_named(&state->workloads, sizeof(*shifted), NULL, "%s",
				     workload_name(record_process(record)).text);
	if (shifted->record && largest_offset_ns(time) <= largest_offset_ns(&shifted->time))
		return;
	record_keep(&shifted->record, record);
	shifted->time = *time;
}

/* Offsets count once a process lives under them: one that only writes them is outside. */
static void observe(void *context, const struct record *record)
{
	const struct timens_offsets *offsets = RECORD_AS(timens_offsets, record);
	const struct timens_members *members = RECORD_AS(timens_members, record);
	const struct timens_enter *entry = RECORD_AS(timens_enter, record);
	const struct process_seen *seen = RECORD_AS(process_seen, record);
	struct timens_offsets_state *state = context;

	if (entry)
		note_shifted(state, &entry->time, record);
	else if (members && !members->out_of_scope.value)
		note_shifted(state, &members->time, record);
	else if (seen)
		note_shifted(state, &seen->time, record);
	else if (offsets && same_text(offsets->cause, "present") && !offsets->for_children.value)
		note_shifted(state, &offsets->time, record);
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct timens_offsets_state *state = context;
	struct text64 limit = show_duration(instance_number(state->instance, MAX_OFFSET).value);
	int64_t lost = evaluation_lost(evaluation, "timens.entries");
	/* Otherwise whoever first entered a namespace speaks for all who are born in it. */
	bool narrowed = selector_keys(&state->instance->entry.selector) ||
			*evaluation_filter(evaluation).text;
	struct finding *finding;

	if (narrowed)
		lost = add_clamped(lost, evaluation_lost(evaluation, "vdso.processes"));
	hash_map_for_each(struct shifted_process, shifted, &state->workloads) {
		finding = add_finding(evaluation, RESULT_FAIL, "%s",
				      process_name(record_process(shifted->record)).text);
		key_finding(finding, "%s", workload_name(record_process(shifted->record)).text);
		append(&finding->reason,
		       "It runs in time:[%" PRId64 "], with %s, against a limit of %s.",
		       shifted->time.ns.value, offsets_name(&shifted->time).text, limit.text);
		append(&finding->remedy,
		       "Offsets cannot change under a running process. Start it afresh rather than from a checkpoint, and take timeOffsets out of its container's configuration.");
		finding->weight = largest_offset_ns(&shifted->time);
		add_evidence(finding, "ns", shifted->time.ns);
		for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
			add_evidence(finding, format_text("%s_ns", offset_clock_name(clock)).text,
				     shifted->time.offsets_ns[clock]);
	}
	if (hash_map_size(&state->workloads))
		return;
	finding = add_finding(evaluation, RESULT_PASS, "%s",
			      instance_subject(state->instance, "all processes").text);
	if (state->largest_ns)
		append(&finding->reason, "The largest offset was %s, within the limit of %s.",
		       show_duration(state->largest_ns).text, limit.text);
	else
		append(&finding->reason, "No process ran under a time offset.");
	add_evidence(finding, "largest_ns", NUM(state->largest_ns));
	if (same_text(evaluation_signal(evaluation, "timens.members"), SIGNAL_MISSING)) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But the processes that ran before could not be listed.");
		append(&finding->remedy,
		       "The first lines of slowpath trace --probe timens say why.");
	} else if (narrowed && evaluation_missed(evaluation, "vdso.processes")) {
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
	hash_map_clear(&((struct timens_offsets_state *)context)->workloads, record_free_at);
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
	INSTANCE_IN(struct timens_offsets_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
