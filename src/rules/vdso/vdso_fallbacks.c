// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "rules/vdso/clock_call_findings.h"
#include "util/text.h"
#include "util/units.h"

/* How many times the limit the workloads under it may make together. */
#define HOST_FACTOR 10
#define WORKLOADS_NAMED 3

enum {
	MAX_PER_SECOND
};

static const struct {
	const char *name, *explanation, *remedy;
} reasons[] = {
	{ "clocksource", "because the vDSO cannot read the clocksource",
	  "The cause is the host, not the program: restore a clocksource that the vDSO can read (see clocksource-vdso). Until then the coarse clocks and time() stay fast." },
	{ "unstable_paravirt", "because the hypervisor does not mark its clock as stable",
	  "Move the guest to a host with a stable TSC. Until then the coarse clocks and time() stay fast." },
	{ "bypass", "directly, bypassing the vDSO",
	  "Call libc's function instead of syscall(), or update the library or runtime that does so. Changing the clocksource will not help." },
	{ "no_vdso", "because the process has no vDSO mapped",
	  "Remove vdso=0 or vdso32=0 from the kernel's parameters, or set the sysctl abi.vsyscall32 to 1, then restart the process." },
	{ "vsyscall", "through the legacy vsyscall page, which the kernel emulates",
	  "Rebuild the program, or its container image, against glibc 2.14 or later." },
	/* Also for reasons that a later version recorded. */
	{ "unknown", "for an unknown reason",
	  "Look at the calls with slowpath trace --probe vdso,clock. If the clocksource is tsc, this kernel's vDSO is at fault." },
};

_Static_assert(ARRAY_SIZE(reasons) <= MAX_REASONS, "a workload has a count for each reason");

struct vdso_fallbacks_state {
	const struct rule_instance *instance;
	struct clock_calls all;
};

static size_t reason_index(const char *name)
{
	size_t index = 0;

	while (index < ARRAY_SIZE(reasons) - 1 && strcmp(reasons[index].name, name) != 0)
		index++;
	return index;
}

static void observe_calls(struct clock_calls *all, const struct vdso_syscalls *calls)
{
	struct workload *workload = clock_calls_add(all, calls);
	size_t why = reason_index(calls->reason);

	if (workload)
		workload->by_reason[why] =
			add_clamped(workload->by_reason[why], calls->count.value);
}

static bool was_killed(const struct vdso_blocked *blocked)
{
	return strstr(blocked->outcome, "killed");
}

/* A handler of SIGSYS can give the time, slowly, so a trapped call counts like any other. */
static void observe_blocked(struct clock_calls *all, const struct vdso_blocked *blocked)
{
	struct vdso_syscalls calls = { blocked->record, CALL_OF(blocked), .count = blocked->count };
	struct workload *workload;

	calls.record.type = &vdso_syscalls_type;
	if (!strcmp(blocked->outcome, "trapped")) {
		observe_calls(all, &calls);
		return;
	}
	workload = clock_calls_find(all, &calls);
	if (!workload)
		return;
	if (workload->blocked && was_killed(workload->blocked) == was_killed(blocked))
		record_accumulate(&workload->blocked->record, &blocked->record);
	else if (!workload->blocked || was_killed(blocked))
		record_keep(&workload->blocked, &blocked->record);
}

static void observe(void *context, const struct record *record)
{
	static const char *const signals[] = { "vdso", "vdso.calls", "vdso.vsyscall", "vdso.ptrace",
					       NULL };
	const struct vdso_syscalls *calls = RECORD_AS(vdso_syscalls, record);
	const struct vdso_callers *callers = RECORD_AS(vdso_callers, record);
	const struct vdso_blocked *blocked = RECORD_AS(vdso_blocked, record);
	struct vdso_fallbacks_state *state = context;

	state->all.limit = instance_number(state->instance, MAX_PER_SECOND).value;
	clock_calls_observe(&state->all, record, signals);
	if (calls && could_be_served(calls->reason))
		observe_calls(&state->all, calls);
	else if (callers && could_be_served(callers->reason))
		clock_calls_add_caller(&state->all, callers);
	else if (blocked && could_be_served(blocked->reason))
		observe_blocked(&state->all, blocked);
}

static void tell_blocked(struct finding *finding, const struct vdso_blocked *blocked)
{
	size_t why = reason_index(blocked->reason);
	struct text512 who = process_name(&blocked->process);

	if (was_killed(blocked))
		append(&finding->reason, "%s%s died on a clock %s: seccomp killed it when",
		       strcmp(blocked->outcome, "thread_killed") ? "" : "One of the threads of ",
		       who.text, strcmp(blocked->reason, "bypass") ? "fallback" : "system call");
	else
		append(&finding->reason,
		       "%s could not read the clock: seccomp answered %s with an error when",
		       who.text, show_counted(blocked->count.value, "call").text);
	append(&finding->reason, " %s entered the kernel %s.", CALL_NAME(blocked).text,
	       reasons[why].explanation);
	if (was_killed(blocked) && blocked->count.value > 1)
		append(&finding->reason, " That happened %s times in this workload.",
		       show_count(blocked->count.value).text);
	if (blocked->caller.library) {
		append(&finding->reason, " The caller was ");
		name_caller(finding, &blocked->caller);
		append(&finding->reason, ".");
	}
	append(&finding->remedy,
	       "Allow %s in its seccomp filter (SystemCallFilter= in a systemd unit), since the vDSO may fall back at any time. %s",
	       blocked->call, reasons[why].remedy);
	finding->weight = INT64_MAX;
	add_evidence(finding, "pid", blocked->process.pid);
	add_evidence(finding, "blocked", blocked->count);
	add_evidence_text(finding, "outcome", blocked->outcome);
}

/* Returns the commonest. */
static size_t tell_reasons(struct finding *finding, const int64_t *by_reason, int64_t calls)
{
	size_t chief = 0;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (!by_reason[i])
			continue;
		chief = by_reason[i] > by_reason[chief] ? i : chief;
		append(&finding->reason, " %s%s entered the kernel %s.",
		       by_reason[i] == calls ? "All " : "", show_count(by_reason[i]).text,
		       reasons[i].explanation);
		add_evidence(finding, reasons[i].name, NUM(by_reason[i]));
	}
	return chief;
}

static void tell_cost(struct finding *finding, const struct workload *workload,
		      const struct evaluation *evaluation)
{
	const struct amounts *total = &workload->total;
	int64_t costed = total->calls - total->uncosted_calls;

	if (costed <= 0)
		return;
	append(&finding->reason, " At %s each, %s cost about %s of CPU time, and %s %s.",
	       show_duration(total->cost_ns / costed).text,
	       total->uncosted_calls ? format_text("%s of them", show_count(costed).text).text
				     : "they",
	       show_duration(total->cost_ns).text,
	       show_cpu(peak_per_second(evaluation, workload->cost_ns.most)).text,
	       peak_period(evaluation).text);
}

static void tell_rate(struct finding *finding, const struct clock_calls *all,
		      const struct workload *workload, const struct evaluation *evaluation)
{
	int64_t rate = peak_per_second(evaluation, workload->calls.most);
	size_t chief;

	append(&finding->reason,
	       "%s%s made %s clock system calls that the vDSO could have served: %s a second %s, against a limit of %s.",
	       finding->reason ? " " : "", who_called(workload).text,
	       show_count(workload->total.calls).text, show_count(rate).text,
	       peak_period(evaluation).text, show_count(all->limit).text);
	if (workload->highest_rate > 1.5 * (double)rate && workload->highest_rate < 9e18)
		append(&finding->reason, " The busiest interval had %s a second.",
		       show_count((int64_t)workload->highest_rate).text);
	tell_when(finding, all, workload, evaluation);
	chief = tell_reasons(finding, workload->by_reason, workload->total.calls);
	tell_cost(finding, workload, evaluation);
	tell_top_caller(finding, workload);
	tell_busiest(finding, workload);
	if (workload->blocked)
		return;
	append(&finding->remedy, "%s", reasons[chief].remedy);
	if (!workload->top_caller && !strcmp(reasons[chief].name, "bypass"))
		append(&finding->remedy, " Run with --stacks to name the caller.");
	finding->weight = workload->calls.most;
}

/* Returns whether any failed. */
static bool check_workloads(const struct clock_calls *all, struct evaluation *evaluation)
{
	int64_t failed = 0, further = 0;

	hash_map_for_each(struct workload, workload, &all->workloads) {
		struct finding *finding;

		if (!workload->over && !workload->blocked)
			continue;
		if (failed++ && evaluation_is_full(evaluation)) {
			further++;
			continue;
		}
		finding = fail_workload(evaluation, workload);
		if (workload->blocked)
			tell_blocked(finding, workload->blocked);
		if (workload->over)
			tell_rate(finding, all, workload, evaluation);
	}
	if (further)
		add_further_workloads(evaluation, further);
	return failed;
}

static void fail_host(const struct clock_calls *all, struct evaluation *evaluation)
{
	struct finding *finding =
		add_finding(evaluation, RESULT_FAIL, "%s",
			    instance_subject(evaluation_instance(evaluation), "host").text);
	int64_t rate = peak_per_second(evaluation, all->within_limit.most);
	int64_t by_reason[ARRAY_SIZE(reasons)] = { 0 }, calls = 0, count = 0;
	struct text512 busiest = { "" };

	hash_map_for_each(struct workload, workload, &all->workloads) {
		if (workload->over)
			continue;
		if (count++ < WORKLOADS_NAMED)
			busiest = format_text("%s%s%.150s", busiest.text, count > 1 ? ", " : "",
					      name_of_workload(workload).text);
		calls = add_clamped(calls, workload->total.calls);
		for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
			by_reason[i] = add_clamped(by_reason[i], workload->by_reason[i]);
	}
	append(&finding->reason,
	       "%s%s that are each within the limit of %s together made %s avoidable clock system calls a second %s, which is over %d times the limit. The busiest are %s.",
	       all->crowded_out ? "Over " : "", show_counted(count, "workload").text,
	       show_count(all->limit).text, show_count(rate).text, peak_period(evaluation).text,
	       HOST_FACTOR, busiest.text);
	append(&finding->remedy, "%s", reasons[tell_reasons(finding, by_reason, calls)].remedy);
	add_evidence(finding, "workloads", NUM(count));
	add_evidence(finding, "calls", NUM(calls));
	add_evidence(finding, "per_second", NUM(rate));
}

static void doubt_missing_signals(struct finding *finding, const struct evaluation *evaluation)
{
	static const char *const signals[] = { "vdso.seccomp", "vdso.vsyscall", "vdso.ptrace" };
	static const char *const calls[] = { "that seccomp stopped", "through the vsyscall page",
					     "that a tracer answered" };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (!evaluation_lacks(evaluation, signals[i]))
			continue;
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, " But calls %s could not be seen.", calls[i]);
		replace_text(&finding->remedy,
			     "The first lines of slowpath trace --probe vdso say why.");
	}
}

static void pass_unless_in_doubt(const struct clock_calls *all, struct evaluation *evaluation)
{
	const struct workload *busiest = hash_map_next(&all->workloads, NULL);
	struct finding *finding = pass_processes(evaluation);
	int64_t lost = all->lost.most_possible, most = busiest ? busiest->calls.most : 0;
	int64_t host_limit = all->limit * HOST_FACTOR, most_possible = all->forgotten_most;
	struct text512 burstiest = { "a workload that is now idle" };

	if (busiest)
		append(&finding->reason,
		       "No workload made over %s avoidable clock system calls a second; %s made the most, %s %s.",
		       show_count(all->limit).text, name_of_workload(busiest).text,
		       show_count(most).text, peak_period(evaluation).text);
	else
		append(&finding->reason,
		       "No process made a clock system call that the vDSO could have served.");
	add_evidence(finding, "calls", NUM(busiest ? busiest->total.calls : 0));
	add_evidence(finding, "processes", NUM(busiest ? busiest->processes : 0));
	hash_map_for_each(struct workload, workload, &all->workloads) {
		if (workload->calls.most_possible <= most_possible)
			continue;
		most_possible = workload->calls.most_possible;
		burstiest = name_of_workload(workload);
	}
	if (peak_exceeds(evaluation, most_possible, all->limit))
		doubt_bunching(finding, burstiest.text);
	else if (peak_exceeds(evaluation, all->within_limit.most_possible, host_limit))
		doubt_bunching(finding, "the host");
	else if (peak_exceeds(evaluation, add_clamped(most_possible, lost), all->limit) ||
		 peak_exceeds(evaluation, add_clamped(all->within_limit.most_possible, lost),
			      host_limit))
		doubt_finding(finding, lost);
	else if (evaluation_lost(evaluation, "vdso.seccomp"))
		doubt_finding(finding, evaluation_lost(evaluation, "vdso.seccomp"));
	else
		doubt_missing_signals(finding, evaluation);
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct clock_calls *all = &((struct vdso_fallbacks_state *)context)->all;
	bool failed;

	clock_calls_finish(all, evaluation);
	failed = check_workloads(all, evaluation);
	if (peak_exceeds(evaluation, all->within_limit.most, all->limit * HOST_FACTOR))
		fail_host(all, evaluation);
	else if (!failed)
		pass_unless_in_doubt(all, evaluation);
}

static void release(void *context)
{
	clock_calls_release(&((struct vdso_fallbacks_state *)context)->all);
}

const struct rule vdso_fallbacks_rule = {
	.name = "vdso-fallbacks",
	.help = "no workload makes over 1,000 clock system calls a second that the vDSO could serve",
	.signal = "vdso.calls",
	.further_signals = "vdso.seccomp,vdso.ptrace",
	.selectors = BY_PROCESS,
	.parameters = { { "max_per_second",
			  PARAMETER_COUNT,
			  "for each workload, over its worst 10 seconds",
			  { 1000, true } } },
	INSTANCE_IN(struct vdso_fallbacks_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
