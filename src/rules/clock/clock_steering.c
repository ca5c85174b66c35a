// SPDX-License-Identifier: GPL-2.0-only
/* The kernel keeps one frequency and one slew, so two writers undo each other's work. */

#include "record/types/clock.h"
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

struct writer {
	struct clock_adjust *totals;
	struct num frequency_ppb;
	int64_t first_ns, last_ns;
};

struct state {
	struct table writers;
	int64_t untracked;
};

static void observe(void *context, const struct record *record)
{
	const struct clock_adjust *adjust = RECORD_AS(clock_adjust, record);
	struct state *state = context;
	struct writer *writer;
	bool fresh;

	/* Setting the status or the TAI offset steers nothing. */
	if (!adjust ||
	    !(adjust->frequency_ppb.known || adjust->tick_ns.known || adjust->slew_ns.known))
		return;
	writer = table_get(
		&state->writers,
		(int64_t[]){ adjust->process.pid.value, adjust->process.started_ns.value },
		2 * sizeof(int64_t), sizeof(*writer), &fresh);
	if (table_size(&state->writers) > MAX_WRITERS) {
		table_remove(&state->writers, writer);
		state->untracked = add_clamped(state->untracked, adjust->count.value);
		return;
	}
	if (fresh) {
		writer->totals = record_copy(record);
		writer->first_ns = record->time_ns;
	} else {
		record_accumulate(&writer->totals->record, record);
	}
	writer->last_ns = record->time_ns;
	if (adjust->frequency_ppb.known)
		writer->frequency_ppb = adjust->frequency_ppb;
}

static bool same_program(const struct process *a, const struct process *b)
{
	return same_text(a->comm, b->comm) && same_text(a->cgroup, b->cgroup) &&
	       a->ns_pid.known == b->ns_pid.known;
}

/*
 * One daemon that replaces another is no rival, as it starts after the other's last word. A
 * record's time is the end of its interval, though, so a restart must be seen to take turns.
 */
static bool compete(const struct writer *a, const struct writer *b)
{
	const struct process *one = &a->totals->process, *other = &b->totals->process;

	if (same_program(one, other))
		return a->first_ns < b->last_ns && b->first_ns < a->last_ns;
	return one->started_ns.value <= b->last_ns && other->started_ns.value <= a->last_ns;
}

static bool has_rival(const struct state *state, const struct writer *writer)
{
	table_for_each(struct writer, other, &state->writers)
		if (other != writer && compete(writer, other))
			return true;
	return false;
}

static void name_writer(char **reason, const struct writer *writer)
{
	const struct process *process = &writer->totals->process;

	append(reason, " %s", process_name(process).text);
	if (process->cgroup && !same_text(process->cgroup, "/"))
		append(reason, " in %s", process->cgroup);
	append(reason, " made %s", show_counted(writer->totals->count.value, "adjustment").text);
	if (writer->frequency_ppb.known)
		append(reason, ", last to %+.3f ppm", (double)writer->frequency_ppb.value / 1000);
	append(reason, ".");
}

/* A workload that the policy does not let steer. */
struct offender {
	const struct writer *latest;
	int64_t processes;
};

static void judge_offender(const struct offender *offender, const char *allowed,
			   struct hearing *hearing)
{
	const struct process *process = &offender->latest->totals->process;
	struct finding *finding =
		add_finding(hearing, RESULT_FAIL, "%s", process_name(process).text);

	key_finding(finding, "%s", workload_name(process).text);
	append(&finding->reason, "It steers the clock, and the policy allows that of: %s.",
	       show_names(allowed).text);
	name_writer(&finding->reason, offender->latest);
	if (offender->processes > 1)
		append(&finding->reason, " It is the latest of %s such processes of %s.",
		       show_count(offender->processes).text, workload_name(process).text);
	append(&finding->remedy, "Stop it, or take CAP_SYS_TIME from it.");
	add_evidence(finding, "pid", process->pid);
	add_evidence(finding, "processes", NUM(offender->processes));
}

static bool judge_forbidden(const struct state *state, const char *allowed, struct hearing *hearing)
{
	struct table offenders = { 0 };
	bool found;

	table_for_each(struct writer, writer, &state->writers) {
		const struct process *process = &writer->totals->process;
		struct offender *offender;

		if (names_include_comm(allowed, process->comm))
			continue;
		offender = table_get_named(&offenders, sizeof(*offender), NULL, "%s",
					   workload_name(process).text);
		offender->latest = writer;
		offender->processes++;
	}
	table_for_each(struct offender, offender, &offenders)
		judge_offender(offender, allowed, hearing);
	found = table_size(&offenders);
	table_clear(&offenders, NULL);
	return found;
}

static void judge(void *context, struct hearing *hearing)
{
	const char *allowed = terms_names(hearing_terms(hearing), ALLOWED);
	struct finding *finding;
	struct state *state = context;
	int64_t lost = add_clamped(hearing_lost(hearing, "clock.setting"), state->untracked);
	int64_t rivals = 0, named = 0;

	table_for_each(struct writer, writer, &state->writers)
		rivals += has_rival(state, writer);
	if (allowed && judge_forbidden(state, allowed, hearing))
		return;
	finding = add_finding(hearing, RESULT_PASS, "%s",
			      terms_subject(hearing_terms(hearing), "CLOCK_REALTIME").text);
	if (rivals) {
		finding->result = RESULT_FAIL;
		append(&finding->reason, "%s processes compete to steer the clock.",
		       show_count(rivals).text);
		append(&finding->remedy,
		       "Keep one time daemon. A container shares the host's clock, so take CAP_SYS_TIME from it (or run its chronyd with -x).");
	} else if (table_size(&state->writers)) {
		append(&finding->reason, "One process at a time steers the clock.");
	} else if (same_text(hearing_signal(hearing, "clock.setting"), "polling")) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, "Calls to adjtimex could not be watched.");
		append(&finding->remedy, "slowpath doctor says why.");
	} else {
		finding->result = allowed ? RESULT_PASS : RESULT_SKIP;
		append(&finding->reason, "No process was seen to steer the clock.");
	}
	table_for_each(struct writer, writer, &state->writers)
		if ((!rivals || has_rival(state, writer)) && named++ < MAX_NAMED)
			name_writer(&finding->reason, writer);
	add_evidence(finding, "writers", NUM(table_size(&state->writers)));
	add_evidence(finding, "competing", NUM(rivals));
	/* Skipped runs fall on any call at random, so they cannot hide every call of two daemons.
	 */
	if (finding->result == RESULT_SKIP)
		lost -= hearing_lost_to(hearing, "clock.setting", "preempted");
	if (finding->result >= RESULT_PASS && lost)
		doubt_finding(finding, lost);
}

static void release(void *context)
{
	table_clear(&((struct state *)context)->writers, record_free_at);
}

const struct rule clock_steering_rule = {
	.name = "clock-steering",
	.help = "no two processes steer the clock at once",
	.signal = "clock.setting",
	.selectors = BY_PROCESS,
	.parameters = { { "allowed", PARAMETER_NAMES,
			  "the only processes that may set its frequency or slew it" } },
	.state_size = sizeof(struct state),
	.observe = observe,
	.judge = judge,
	.release = release,
};
