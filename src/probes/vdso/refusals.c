// SPDX-License-Identifier: GPL-2.0-only
#include "probes/vdso/refusals.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "host/clock.h"
#include "probes/image.h"
#include "probes/losses.h"
#include "probes/maps.h"
#include "probes/session.h"

void refusals_start(struct probe_run *run, struct refusals *refusals, const struct source *source)
{
	if (!source)
		return;
	refusals->filters = map_section(run->bpf, ".data.vdso_filters");
	if (!refusals->filters) {
		probe_fail(run, fail(ENOMEM, "cannot map the state of seccomp filters: %s",
				     strerror(errno)));
		return;
	}
	refusals->hook = program_named(
		run->bpf, bpf_program__name(program_to_attach(run->bpf->object, source->hooks)));
	refusals->skipped = skipped_runs(refusals->hook->program);
	if (program_named(run->bpf, "filters_scan"))
		probe_fail(run, run_silent_iterator(run->bpf, "filters_scan"));
	/* A command is judged from its first call, which could not wait for the hook. */
	if (source->mechanism != BY_FENTRY || refusals->filters->may_refuse_since_ns ||
	    run->options->command || !iterators_see_every_task())
		return;
	bpf_link__destroy(refusals->hook->link);
	refusals->hook->link = NULL;
}

void refusals_update(struct probe_run *run, struct refusals *refusals)
{
	struct attached_program *hook = refusals->hook;
	int64_t may_refuse_since_ns, skipped;

	if (!hook)
		return;
	skipped = (int64_t)(skipped_runs(hook->program) - refusals->skipped);
	refusals->skipped += skipped;
	may_refuse_since_ns = (int64_t)refusals->filters->may_refuse_since_ns;
	if (!may_refuse_since_ns)
		return;
	if (skipped > 0)
		probe_lose(run, "vdso.seccomp", "preempted", skipped);
	if (hook->link)
		return;
	hook->link = bpf_program__attach(hook->program);
	if (!hook->link)
		probe_fail(run, fail(EIO, "cannot attach %s: %s; run with --attach tracepoint",
				     bpf_program__section_name(hook->program), strerror(errno)));
	probe_lose(run, "vdso.seccomp", "unwatched",
		   most_events_in(host_clock_ns(CLOCK_BOOTTIME) - may_refuse_since_ns));
}

void refusals_release(struct probe_run *run, struct refusals *refusals)
{
	unmap_section(run->bpf, ".data.vdso_filters", (void *)refusals->filters);
}
