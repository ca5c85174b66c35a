// SPDX-License-Identifier: GPL-2.0-only
/* The kernel keeps one frequency and one slew, so two writers undo each other's work. */

#include "record/state.h"
#include "record/types/clock.h"
#include "record/types/sync.h"
#include "record/workload.h"
#include "rules/rule.h"
#include "util/hash_map.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_WRITERS 1024
#define MAX_NAMED 8

enum {
	ALLOWED
};

struct steering_process {
	struct clock_adjust *totals;
	int64_t first_ns, last_ns;
	bool timed; /* those are the times of its calls, and not of their intervals' ends */
};

struct clock_steering_state {
	struct hash_map writers;
	struct host_state daemons;
	int64_t untracked;
};

/* Setting the status or the TAI offset steers nothing. Old recordings do not count changes. */
static bool changes_something(const struct clock_adjust *adjust)
{
	if (adjust->changes.known)
		return adjust->changes.value;
	return adjust->frequency_ppb.known || adjust->tick_ns.known || adjust->slew_ns.known;
}

static void observe(void *context, const struct record *record)
{
	const struct clock_adjust *adjust = RECORD_AS(clock_adjust, record);
	struct clock_steering_state *state = context;
	struct steering_process *writer;
	bool fresh;

	if (record->type == &host_time_daemon_type)
		state_apply(&state->daemons, record);
	if (!adjust || !changes_something(adjust))
		return;
	writer = hash_map_get(
		&state->writers,
		(int64_t[]){ adjust->process.pid.value, adjust->process.started_ns.value },
		2 * sizeof(int64_t), sizeof(*writer), &fresh);
	if (hash_map_size(&state->writers) > MAX_WRITERS) {
		hash_map_remove(&state->writers, writer);
		state->untracked = add_clamped(state->untracked, adjust->count.value);
		return;
	}
	if (fresh) {
		writer->totals = record_copy(record);
		writer->timed = adjust->first_change_ns.known;
		writer->first_ns = writer->timed ? adjust->first_change_ns.value : record->time_ns;
	} else {
		record_accumulate(&writer->totals->record, record);
	}
	writer->last_ns =
		adjust->last_change_ns.known ? adjust->last_change_ns.value : record->time_ns;
}

static bool same_program(const struct process *a, const struct process *b)
{
	return same_text(a->comm, b->comm) && same_text(a->cgroup, b->cgroup) &&
	       a->ns_pid.known == b->ns_pid.known;
}

/* Rivals take turns. Daemons with long intervals may not get to in a short run, but both stay. */
static bool compete(const struct clock_steering_state *state, const struct steering_process *a,
		    const struct steering_process *b)
{
	const struct process *one = &a->totals->process, *other = &b->totals->process;
	bool both_started =
		one->started_ns.value <= b->last_ns && other->started_ns.value <= a->last_ns;

	if (a->first_ns < b->last_ns && b->first_ns < a->last_ns)
		return true;
	if (a->timed && b->timed)
		return both_started && daemon_of(&state->daemons.records, one) &&
		       daemon_of(&state->daemons.records, other);
	return both_started && !same_program(one, other);
}

static bool has_rival(const struct clock_steering_state *state,
		      const struct steering_process *writer)
{
	hash_map_for_each(struct steering_process, other, &state->writers)
		if (other != writer && compete(state, writer, other))
			return true;
	return false;
}

static void name_writer(char **reason, const struct steering_process *writer)
{
	const struct process *process = &writer->totals->process;

	append(reason, " %s", actor_name(process).text);
	if (process->cgroup && !same_text(process->cgroup, "/") && !process->unit &&
	    !process->container)
		append(reason, " in %s", process->cgroup);
	append(reason, " made %s",
	       show_counted(writer->totals->changes.value ?: writer->totals->count.value,
			    "adjustment")
		       .text);
	if (adjusted_rate_ppb(writer->totals).known)
		append(reason, ", last to %s",
		       show_ppm(adjusted_rate_ppb(writer->totals).value).text);
	append(reason, ".");
}

/* A workload that the policy does not let steer. */
struct forbidden_workload {
	const struct steering_process *latest;
	int64_t processes;
};

static void check_forbidden_workload(const struct forbidden_workload *workload_seen,
				     const char *allowed, struct evaluation *evaluation)
{
	const struct process *process = &workload_seen->latest->totals->process;
	struct finding *finding =
		add_finding(evaluation, RESULT_FAIL, "%s", process_name(process).text);

	key_finding(finding, "%s", workload_name(process).text);
	append(&finding->reason, "It steers the clock, which the policy allows only for: %s.",
	       show_names(allowed).text);
	name_writer(&finding->reason, workload_seen->latest);
	if (workload_seen->processes > 1)
		append(&finding->reason, " It is the latest of %s such processes of %s.",
		       show_count(workload_seen->processes).text, workload_name(process).text);
	append(&finding->remedy, "Stop it, or take CAP_SYS_TIME from it.");
	add_evidence(finding, "pid", process->pid);
	add_evidence(finding, "processes", NUM(workload_seen->processes));
}

static bool check_forbidden(const struct clock_steering_state *state, const char *allowed,
			    struct evaluation *evaluation)
{
	struct hash_map forbidden = { 0 };
	bool found;

	hash_map_for_each(struct steering_process, writer, &state->writers) {
		const struct process *process = &writer->totals->process;
		struct forbidden_workload *workload_seen;

		if (names_include_comm(allowed, process->comm))
			continue;
		workload_seen = hash_map_get_named(&forbidden, sizeof(*workload_seen), NULL, "%s",
						   workload_name(process).text);
		workload_seen->latest = writer;
		workload_seen->processes++;
	}
	hash_map_for_each(struct forbidden_workload, workload_seen, &forbidden)
		check_forbidden_workload(workload_seen, allowed, evaluation);
	found = hash_map_size(&forbidden);
	hash_map_clear(&forbidden, NULL);
	return found;
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	const char *allowed = instance_names(evaluation_instance(evaluation), ALLOWED);
	struct finding *finding;
	struct clock_steering_state *state = context;
	int64_t lost = add_clamped(evaluation_lost(evaluation, "clock.setting"), state->untracked);
	int64_t rivals = 0, named = 0;

	hash_map_for_each(struct steering_process, writer, &state->writers)
		rivals += has_rival(state, writer);
	if (allowed && check_forbidden(state, allowed, evaluation))
		return;
	finding = add_finding(
		evaluation, RESULT_PASS, "%s",
		instance_subject(evaluation_instance(evaluation), "CLOCK_REALTIME").text);
	if (rivals) {
		finding->result = RESULT_FAIL;
		append(&finding->reason, "%s processes compete to steer the clock.",
		       show_count(rivals).text);
		append(&finding->remedy,
		       "Keep one time daemon. A container shares the host's clock, so take CAP_SYS_TIME from it (or run its chronyd with -x).");
	} else if (hash_map_size(&state->writers)) {
		append(&finding->reason, "One process at a time steers the clock.");
	} else if (same_text(evaluation_signal(evaluation, "clock.setting"), "polling")) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, "Calls to adjtimex could not be watched.");
		append(&finding->remedy, "slowpath doctor says why.");
	} else {
		finding->result = allowed ? RESULT_PASS : RESULT_SKIP;
		append(&finding->reason, "No process was seen to steer the clock.");
	}
	hash_map_for_each(struct steering_process, writer, &state->writers)
		if ((!rivals || has_rival(state, writer)) && named++ < MAX_NAMED)
			name_writer(&finding->reason, writer);
	add_evidence(finding, "writers", NUM(hash_map_size(&state->writers)));
	add_evidence(finding, "competing", NUM(rivals));
	/*
	 * Skipped runs fall on any call at random, so they cannot hide every call of two daemons.
	 */
	if (finding->result == RESULT_SKIP)
		lost -= evaluation_lost_to(evaluation, "clock.setting", "preempted");
	if (finding->result >= RESULT_PASS && lost)
		doubt_finding(finding, lost);
}

static void release(void *context)
{
	struct clock_steering_state *state = context;

	hash_map_clear(&state->writers, record_free_at);
	state_release(&state->daemons);
}

const struct rule clock_steering_rule = {
	.name = "clock-steering",
	.help = "no two processes steer the clock at once",
	.signal = "clock.setting",
	.selectors = BY_PROCESS,
	.parameters = { { "allowed", PARAMETER_NAMES,
			  "the only processes that may set its frequency or slew it" } },
	.state_size = sizeof(struct clock_steering_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
