// SPDX-License-Identifier: GPL-2.0-only
#include "probes/losses.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>

#include "host/clock.h"
#include "host/files.h"
#include "probes/base.h"
#include "probes/maps.h"
#include "probes/running.h"
#include "record/types/run.h"
#include "util/text.h"

/* Less than the quickest system call takes. */
#define LEAST_EVENT_NS 20

struct report {
	struct probe_run *run;
	bool emit;
};

void probe_lose(struct probe_run *run, const char *signals, const char *cause, int64_t count)
{
	struct loss loss = { .signals = signals, .cause = cause, .count = NUM(count) };

	run->session->lost += count;
	probe_emit(run, &loss_type, &loss.record);
}

int64_t most_events_in(int64_t ns)
{
	int cpus = libbpf_num_possible_cpus();

	return (ns / LEAST_EVENT_NS + 1) * (cpus > 0 ? cpus : 1);
}

static void note(struct report *report, const char *signals, const char *cause, __u64 now,
		 __u64 *reported)
{
	int64_t count = (int64_t)(now - *reported);

	if (count <= 0)
		return;
	*reported = now;
	if (report->emit)
		probe_lose(report->run, signals, cause, count);
}

__u64 skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

static __u64 recovered_runs(const struct attachment *bpf, __u32 miss_key)
{
	int cpus = libbpf_num_possible_cpus();
	__u64 *runs, total = 0;

	if (!miss_key || cpus < 1)
		return 0;
	runs = xalloc(cpus * sizeof(*runs));
	bpf_map_lookup_elem(map_fd(bpf, "recovered_misses"), &miss_key, runs);
	for (int cpu = 0; cpu < cpus; cpu++)
		total += runs[cpu];
	free(runs);
	return total;
}

/* Read in this order, calls that are made meanwhile can only add to the loss. */
static __u64 runs_lost(const struct attachment *bpf, const struct attached_program *attached)
{
	__u64 recovered_misses = recovered_runs(bpf, attached->miss_key);

	return attached->signals ? skipped_runs(attached->program) - recovered_misses : 0;
}

static void add_once(char **list, const char *names)
{
	char *copy = xstrdup(names), *rest = copy;

	for (char *name; (name = strsep(&rest, ","));)
		if (!list_has(*list, ",", name))
			append(list, "%s%s", *list ? "," : "", name);
	free(copy);
}

/* From the heap, or NULL if there are none. */
static char *signals_on_ftrace(const struct attachment *bpf)
{
	char *signals = NULL;

	for (size_t i = 0; i < bpf->program_count; i++) {
		const struct attached_program *attached = &bpf->programs[i];
		enum bpf_attach_type type = bpf_program__expected_attach_type(attached->program);

		if (attached->signals && !is_base_program(attached) &&
		    (type == BPF_TRACE_FENTRY || type == BPF_TRACE_FEXIT))
			add_once(&signals, attached->signals);
	}
	return signals;
}

/* No program sees ftrace start again, so the flag stays up for as long as the sysctl reads 0. */
static bool ftrace_was_off(volatile struct shared *shared)
{
	bool stopped = __sync_lock_test_and_set(&shared->ftrace_stopped, false);
	char *enabled = read_text("/proc/sys/kernel/ftrace_enabled");
	bool off = same_text(enabled, "0");

	free(enabled);
	if (off)
		shared->ftrace_stopped = true;
	return stopped || off;
}

static void report_silence(struct session *session, bool emit)
{
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME);
	char *signals = signals_on_ftrace(&session->bpf);

	if (signals && ftrace_was_off(session->shared) && emit)
		probe_lose(session->runs, signals, "ftrace_off",
			   most_events_in(now_ns - session->losses_reported_ns));
	session->losses_reported_ns = now_ns;
	free(signals);
}

void report_losses(struct session *session, bool emit)
{
	struct probe_run *runs = session->runs, *end = runs + session->run_count;
	struct report report = { .run = runs, .emit = emit };
	struct attachment *bpf = &session->bpf;
	char *all_probes = NULL;

	for (struct probe_run *run = runs; run < end; run++)
		add_once(&all_probes, run->probe->name);
	for (size_t i = 0; i < bpf->program_count; i++) {
		struct attached_program *attached = &bpf->programs[i];
		__u64 lost = runs_lost(bpf, attached);

		/* A backup that is attached first starts out ahead of its partner's misses. */
		if (!emit)
			attached->misses_reported = lost;
		note(&report, is_base_program(attached) ? all_probes : attached->signals,
		     "preempted", lost, &attached->misses_reported);
	}
	for (struct probe_run *run = runs; run < end; run++) {
		const volatile struct losses *losses = run->data;

		note(&report, run->probe->name, "ring_full", losses->ring_full,
		     &run->reported.ring_full);
		note(&report, run->probe->name, "map_full", losses->map_full,
		     &run->reported.map_full);
	}
	report_silence(session, emit);
	free(all_probes);
}
