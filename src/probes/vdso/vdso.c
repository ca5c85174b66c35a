// SPDX-License-Identifier: GPL-2.0-only
/* Clock calls that enter the kernel. */
#include "bpf/vdso.h"

#include <stdlib.h>
#include <unistd.h>

#include "bpf/arch.h"
#include "host/arch.h"
#include "host/clocksource.h"
#include "host/kernel_log.h"
#include "probes/clock_names.h"
#include "probes/probe.h"
#include "probes/session.h"
#include "probes/vdso/costs.h"
#include "probes/vdso/cpu_time.h"
#include "probes/vdso/hooks.h"
#include "probes/vdso/names.h"
#include "probes/vdso/refusals.h"
#include "probes/vdso/sampler.h"
#include "probes/vdso/slots.h"

static const struct hook calls_by_fentry[] = {
	GETTIME_BY_FENTRY,
	{ "backup_timeofday", .backup = true },
	{ "vdso_timeofday", .miss_key = MISSED_TIMEOFDAY },
	HOOK("vdso_time"),
	HOOK("vdso_getres"),
	COMPAT_HOOK("vdso32_timeofday"),
	COMPAT_HOOK("vdso32_time"),
	COMPAT_HOOK("vdso32_getres"),
	COMPAT_HOOK("vdso32_getres64"),
	{ 0 },
};

static const struct hook calls_by_tracepoint[] = {
	CLOCK_CALLS_BY_TRACEPOINT(CLOCK_CALLS),
	{ 0 },
};

/* clang-format off */

/* The hook that sees refusals comes first. refusals.c reports the runs that it skips. */
#define SECCOMP_HOOKS(...) HOOKS(__VA_ARGS__, HOOK("vdso_sigsys"), HOOK("vdso_exit"))
#define REFUSALS_BY(program) { program, .backup = true }, HOOK("filters_added"), HOOK("filters_scan")
#define REFUSALS_ON_EXIT \
	{ "backup_exit", SYSCALLS(CLOCK_CALLS), .backup = true }, \
	{ "filters_exit", SYSCALLS(SYS64_seccomp, SYS64_prctl, SYS32_seccomp, SYS32_prctl), \
	  .backup = true }

/* clang-format on */

enum {
	SIGNAL_SECCOMP = 2
};

static const char slows_every_call[] = "every system call on the host is slightly slower";

static const struct signal signals[] = {
	{
		.name = "calls",
		.without = "clock system calls are not counted",
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("vdso_series")) },
			{ BY_FENTRY, calls_by_fentry, .shared_signal = CALLS_BY_FENTRY },
			{ BY_TRACEPOINT, calls_by_tracepoint, slows_every_call,
			  .shared_signal = CALLS_BY_TRACEPOINT },
		},
	},
	{
		.name = "vsyscall",
		.without = "calls to the legacy vsyscall page are not counted",
		.needs = "__bpf_trace_emulate_vsyscall",
		.sources = { { BY_TRACEPOINT, HOOKS(HOOK("vdso_vsyscall")) } },
	},
	[SIGNAL_SECCOMP] = {
		.name = "seccomp",
		.without = "clock calls that seccomp stops are not seen",
		.needs = "seccomp.mode",
		.minor = true,
		.sources = {
			{ BY_FENTRY, SECCOMP_HOOKS(REFUSALS_BY("vdso_answered")) },
			{ BY_FENTRY, SECCOMP_HOOKS(REFUSALS_BY("vdso_forbidden")) },
			{ BY_TRACEPOINT, SECCOMP_HOOKS(REFUSALS_ON_EXIT, HOOK("filters_scan")),
			  slows_every_call, .shared_signal = REFUSALS_BY_TRACEPOINT },
			{ BY_TRACEPOINT, SECCOMP_HOOKS(REFUSALS_ON_EXIT), slows_every_call,
			  .shared_signal = REFUSALS_BY_TRACEPOINT },
		},
	},
	{
		.name = "ptrace",
		.without = "clock calls that a tracer answers are not seen",
		.minor = true,
		.sources = { { BY_TRACEPOINT, HOOKS({ "vdso_tracee_exit", .backup = true },
						    HOOK("vdso_tracee_stop"),
						    HOOK("vdso_tracer_wait")) } },
	},
	{
		.name = "clocksource",
		.sources = {
			{ BY_KERNEL_LOG, .usable = clocksource_log_readable },
			{ BY_POLLING,
			  .limit = "without the kernel log, fallbacks during a clocksource switch that is undone within an interval have the reason unknown" },
		},
	},
	NAMES_SIGNAL,
	{
		.name = "cpu_time",
		.without = "the cost of calls is not checked against the CPU time used",
		.sources = { { BY_SCAN, HOOKS({ "cpu_time_free", .backup = true },
					      { "cpu_time_close", .backup = true }) } },
	},
};

/* Why the vDSO might give up on a clocksource, least likely first. */
enum fallback_reason {
	NO_REASON,
	UNSTABLE_PARAVIRT,
	SLOW_CLOCKSOURCE
};

struct vdso_state {
	int log;
	enum fallback_reason current, this_interval, last_interval;
	char *clocksource, *slow_clocksource; /* the latest of each */
	bool switched;			      /* in this interval */
	struct costs costs;
	struct hash_map cpu_budgets;
	struct refusals refusals;
	struct slots slots;
	struct sampler *sampler;
	struct names names;
	__u64 traced_unseen, names_dropped; /* as last reported */
};

static void note_clocksource(struct vdso_state *state, const char *name)
{
	if (clocksource_is_counter(name))
		state->current = NO_REASON;
	else
		state->current =
			clocksource_is_paravirtual(name) ? UNSTABLE_PARAVIRT : SLOW_CLOCKSOURCE;
	if (state->current > state->this_interval)
		state->this_interval = state->current;
	state->switched |= state->clocksource && !same_text(state->clocksource, name);
	replace_text(&state->clocksource, name);
	if (state->current && state->current == state->this_interval)
		replace_text(&state->slow_clocksource, name);
}

/* sysfs first: it waits for a switch in progress, whose log line is then there to read. */
static void follow_clocksource(struct vdso_state *state)
{
	struct clocksource_message message;
	char *name = current_clocksource();

	if (name)
		note_clocksource(state, name);
	free(name);
	while (clocksource_log_next(state->log, &message))
		if (message.kind == LOG_SWITCHED)
			note_clocksource(state, message.text);
}

/* A slow clocksource is measured at once, as it may be gone when the interval ends. */
static void log_grew(struct probe_run *run)
{
	struct vdso_state *state = run->state;

	follow_clocksource(state);
	if (state->current == SLOW_CLOCKSOURCE)
		measure_costs(&state->costs, state->clocksource);
}

static void samples_came(struct probe_run *run)
{
	sampler_drain(((struct vdso_state *)run->state)->sampler);
}

static void allow_samples(struct probe_run *run)
{
	sampler_refill(((struct vdso_state *)run->state)->sampler);
	probe_after(run, SAMPLER_REFILL_NS, allow_samples);
}

static void configure(const struct probe_run *run, struct config *config)
{
	config->stacks = run->options->stacks;
}

static void calibrate(struct probe_run *run)
{
	measure_bare_costs(&((struct vdso_state *)run->state)->costs);
}

static int prepare(struct probe_run *run)
{
	struct vdso_state *state = run->state;
	int error = slots_open(run->bpf, &state->slots);

	/* Every kernel lacks one of the two names of the function, which is not worth a remark. */
	if (probe_mechanism(run, SIGNAL_SECCOMP) == BY_FENTRY)
		replace_text(&run->signals[SIGNAL_SECCOMP].refused, NULL);
	state->log = clocksource_log_open();
	log_grew(run);
	return !error && run->options->stacks ? sampler_open(run, &state->sampler) : error;
}

static void start(struct probe_run *run)
{
	struct vdso_state *state = run->state;

	if (state->log >= 0)
		probe_when_readable(run, state->log, log_grew);
	if (state->sampler) {
		probe_when_readable(run, sampler_fd(state->sampler), samples_came);
		allow_samples(run);
	}
	refusals_start(run, &state->refusals, run->signals[SIGNAL_SECCOMP].source);
	names_run_scan(run, &state->names);
}

static void event(struct probe_run *run, const struct event_header *header)
{
	struct vdso_state *state = run->state;

	if (header->kind == VDSO_FILTER_MAY_REFUSE)
		refusals_update(run, &state->refusals);
	else
		names_event(run, &state->names, header);
}

static const char *reason_for(const struct vdso_state *state, enum vdso_cause cause)
{
	static const char *const fallbacks[] = { "unknown", "unstable_paravirt", "clocksource" };
	static const char *const reasons[VDSO_CAUSES] = {
		[VDSO_UNSUPPORTED_CLOCK] = "unsupported_clock",
		[VDSO_BYPASSED] = "bypass",
		[VDSO_NOT_MAPPED] = "no_vdso",
		[VDSO_VSYSCALL] = "vsyscall",
	};

	if (cause != VDSO_FELL_BACK)
		return NAME_FROM(reasons, cause);
	/* A task can be preempted between the vDSO's decision and its system call. */
	return fallbacks[state->this_interval ?: state->last_interval];
}

static struct num cost_of(struct vdso_state *state, const struct vdso_key *key, int64_t threads,
			  int64_t count)
{
	const char *clocksource = state->clocksource;
	struct num each;

	if (key->cause == VDSO_FELL_BACK)
		clocksource = state->slow_clocksource;
	else if (state->switched)
		clocksource = NULL; /* nothing says which one these calls read */
	each = call_cost_ns(&state->costs, clocksource, key, threads);
	return NUM_IF(each.known, each.value * count);
}

static void emit_blocked(struct probe_run *run, const struct vdso_key *key,
			 const struct vdso_syscalls *calls)
{
	static const char *const outcomes[VDSO_OUTCOMES] = { NULL, "process_killed",
							     "thread_killed", "trapped",
							     "refused" };
	struct vdso_blocked record = { CALL_OF(calls), .outcome = NAME_FROM(outcomes, key->outcome),
				       .count = calls->count };

	sampler_first_caller(((struct vdso_state *)run->state)->sampler, key, &record.caller);
	probe_emit(run, &vdso_blocked_type, &record.record);
}

static void emit_count(struct probe_run *run, const void *counted, const struct count_value *value)
{
	static const char *const calls[VDSO_CALLS] = { "clock_gettime", "gettimeofday", "time",
						       "clock_getres" };
	const struct vdso_key *key = counted;
	struct vdso_state *state = run->state;
	struct cpu_budget *budget = cpu_budget_of(run, &state->cpu_budgets, key->process);
	struct vdso_syscalls record = {
		.process = probe_process(run, &value->actor),
		.abi = key->compat ? ABI_COMPAT_NAME : ABI_NATIVE_NAME,
		.call = NAME_FROM(calls, key->call),
		.clock = clock_name(key->clock),
		.reason = reason_for(state, key->cause),
		.count = NUM(value->count),
	};

	if (key->outcome == VDSO_RAN)
		record.cost_ns = cost_of(state, key, budget->threads, record.count.value);
	record.cost_ns = charge_cpu_time(budget, record.cost_ns);
	if (key->outcome != VDSO_RAN) {
		emit_blocked(run, key, &record);
		return;
	}
	probe_emit(run, &vdso_syscalls_type, &record.record);
	sampler_report(state->sampler, key, &record);
}

static void report_growth(struct probe_run *run, const char *signal, const char *cause, __u64 now,
			  __u64 *reported)
{
	if (now != *reported)
		probe_lose(run, signal, cause, (int64_t)(now - *reported));
	*reported = now;
}

static void flush(struct probe_run *run, bool last)
{
	const volatile struct vdso_data *data = run->data;
	struct vdso_state *state = run->state;

	follow_clocksource(state);
	sampler_drain(state->sampler);
	probe_fail(run, slots_settle(run->bpf, &state->slots));
	probe_take_counts(run, "vdso_counts", emit_count);
	hash_map_clear(&state->cpu_budgets, NULL);
	refusals_update(run, &state->refusals);
	sampler_end_interval(state->sampler);
	names_end_interval(run, &state->names, last);
	report_growth(run, "vdso.ptrace", "traced", data->traced_unseen, &state->traced_unseen);
	report_growth(run, "vdso.processes", "names_flood", data->names_dropped,
		      &state->names_dropped);
	state->switched = false;
	state->last_interval = state->this_interval;
	state->this_interval = state->current;
}

static void release(struct probe_run *run)
{
	struct vdso_state *state = run->state;

	if (state->log > 0)
		close(state->log);
	slots_close(run->bpf, &state->slots);
	sampler_close(state->sampler);
	names_release(&state->names);
	refusals_release(run, &state->refusals);
	hash_map_clear(&state->costs.fine_ns, NULL);
	free(state->clocksource);
	free(state->slow_clocksource);
}

const struct probe vdso_probe = {
	.name = "vdso",
	.help = "clock calls that enter the kernel, and why",
	.by_default = true,
	SIGNALS(signals),
	.state_size = sizeof(struct vdso_state),
	.configure = configure,
	.calibrate = calibrate,
	.prepare = prepare,
	.start = start,
	.event = event,
	.flush = flush,
	.release = release,
};
