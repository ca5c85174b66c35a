// SPDX-License-Identifier: GPL-2.0-only
#include "rules/vdso/clock_call_findings.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "record/workload.h"
#include "util/text.h"
#include "util/units.h"

struct text512 name_of_workload(const struct workload *workload)
{
	return workload_name(&workload->example->process);
}

struct finding *fail_workload(struct evaluation *evaluation, const struct workload *workload)
{
	const struct process *process = &workload->example->process;
	struct text512 name = name_of_workload(workload);
	struct finding *finding = add_finding(evaluation, RESULT_FAIL, "%s", name.text);

	finding->workload = workload->identity;
	add_evidence_text(finding, "workload", name.text);
	add_evidence_text(finding, "cgroup", process->cgroup);
	add_evidence_text(finding, "container_id", process->container);
	add_evidence_text(finding, "comm", process->comm);
	add_evidence(finding, "pid", process->pid);
	add_evidence(finding, "processes", NUM_IF(workload->processes, workload->processes));
	if (!workload->total.calls)
		return finding;
	add_evidence(finding, "calls", NUM(workload->total.calls));
	add_evidence(finding, "per_second", NUM(peak_per_second(evaluation, workload->calls.most)));
	if (workload->total.uncosted_calls == workload->total.calls)
		return finding;
	add_evidence(finding, "cost_ns", NUM(workload->total.cost_ns));
	add_evidence(finding, "cpu_share_ppm",
		     NUM(peak_per_second(evaluation, workload->cost_ns.most) /
			 (NSEC_PER_SEC / SHARE_WHOLE)));
	return finding;
}

void add_further_workloads(struct evaluation *evaluation, int64_t count)
{
	struct finding *finding = add_finding(evaluation, RESULT_FAIL, "further workloads");

	append(&finding->reason, "%s more are over the limit; slowpath check --input names them.",
	       show_count(count).text);
	add_evidence(finding, "further", NUM(count));
}

struct finding *pass_processes(struct evaluation *evaluation)
{
	struct text512 all = instance_subject(evaluation_instance(evaluation), "all processes");
	struct text512 filter = evaluation_filter(evaluation);
	struct finding *finding = add_finding(evaluation, RESULT_PASS, "%s%s%s", all.text,
					      *filter.text ? " that match " : "", filter.text);

	key_finding(finding, "%s", all.text);
	return finding;
}

struct text512 who_called(const struct workload *workload)
{
	if (workload->some_unnamed && workload->processes > 1)
		return format_text("Its %s or more processes",
				   show_count(workload->processes).text);
	if (workload->some_unnamed)
		return format_text("Its processes");
	if (workload->processes > 1)
		return format_text("Its %s processes", show_count(workload->processes).text);
	return format_text("Its one process");
}

struct text512 peak_period(const struct evaluation *evaluation)
{
	if (evaluation_duration_ns(evaluation) < NSEC_PER_SEC)
		return format_text("with the run's %s taken as 1 s",
				   show_duration(evaluation_duration_ns(evaluation)).text);
	if (evaluation_duration_ns(evaluation) < PEAK_NS)
		return format_text("over the run's %s",
				   show_duration(evaluation_duration_ns(evaluation)).text);
	return format_text("in the worst %d s", PEAK_SECONDS);
}

struct text512 show_cpu(int64_t ns_per_second)
{
	if (ns_per_second > NSEC_PER_SEC)
		return format_text("%s CPUs",
				   show_figure((double)ns_per_second / NSEC_PER_SEC).text);
	return format_text("%s of a CPU", show_share(ns_per_second, NSEC_PER_SEC).text);
}

/* In UTC, so that a recording gives the same verdict wherever it is read. */
static struct text64 time_of_day(int64_t wall_ns)
{
	time_t seconds = wall_ns / NSEC_PER_SEC;
	struct text64 words;
	struct tm parts;

	strftime(words.text, sizeof(words.text), "%H:%M:%S UTC", gmtime_r(&seconds, &parts));
	return words;
}

void tell_when(struct finding *finding, const struct clock_calls *all,
	       const struct workload *workload, const struct evaluation *evaluation)
{
	struct period hot = workload->hot;
	int64_t quiet_ns;
	bool goes_on;

	if (hot.end_ns < 0)
		return;
	quiet_ns = subtract_clamped(evaluation_duration_ns(evaluation), hot.end_ns);
	goes_on = quiet_ns < all->interval_ns - all->interval_ns / 10;
	append(&finding->reason, " This began at %s%s and ",
	       time_of_day(workload->hot_wall.start_ns).text,
	       hot.start_ns > all->interval_ns / 2 ? "" : ", with the run,");
	if (goes_on)
		append(&finding->reason, "was still going on at the end.");
	else
		append(&finding->reason, "is over: it stopped at %s, %s before the end.",
		       time_of_day(workload->hot_wall.end_ns).text, show_elapsed(quiet_ns).text);
	add_evidence(finding, "began_ns", NUM(add_clamped(all->began_ns, hot.start_ns)));
	add_evidence(finding, "ended_ns", NUM_IF(!goes_on, add_clamped(all->began_ns, hot.end_ns)));
	add_evidence_flag(finding, "ongoing", goes_on);
}

void name_caller(struct finding *finding, const struct caller *caller)
{
	append(&finding->reason, "%s%s", caller->guessed.value ? "probably " : "",
	       caller_name(caller).text);
	if (caller->via)
		append(&finding->reason, " < %s", caller->via);
	add_evidence_text(finding, "function", caller->function);
	add_evidence_text(finding, "library", caller->library);
}

void tell_top_caller(struct finding *finding, const struct workload *workload)
{
	const struct vdso_callers *top = workload->top_caller;
	int64_t sampled = workload->calls_with_callers;
	struct text64 share;

	if (!top || !sampled)
		return;
	share = show_share(top->count.value, sampled);
	append(&finding->reason, " The top caller, with %s%s of %s, is ",
	       isdigit(*share.text) ? "about " : "", share.text,
	       sampled < workload->total.calls / 10 * 9 ? "the calls that were sampled"
							: "its calls");
	name_caller(finding, &top->caller);
	append(&finding->reason, ".");
}

void tell_busiest(struct finding *finding, const struct workload *workload)
{
	const struct process *process = &workload->example->process;

	append(&finding->reason, " The %sprocess is %s, whose busiest call is %s",
	       workload->processes == 1 && !workload->some_unnamed ? "" : "busiest ",
	       process_name(process).text, call_name(workload->example).text);
	if (process->cgroup && process->cgroup[0] && process->cgroup[1])
		append(&finding->reason, ", and it runs in %s", process->cgroup);
	append(&finding->reason, ".");
}

void doubt_bunching(struct finding *finding, const char *who)
{
	finding->result = RESULT_UNKNOWN;
	append(&finding->reason,
	       " But calls are counted per interval, and the calls of %s would be over the limit if they were bunched within %d s.",
	       who, PEAK_SECONDS);
	replace_text(
		&finding->remedy,
		"Run again with an --interval of 1s, and do not pause slowpath. If this run already had that interval and no pause, the calls are within a tenth of the limit: make fewer, or raise the limit.");
}
