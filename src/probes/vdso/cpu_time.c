// SPDX-License-Identifier: GPL-2.0-only
#include "probes/vdso/cpu_time.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bpf/cpu_time.h"
#include "probes/maps.h"

static struct num take_span_ns(const struct attachment *bpf, const struct count_key *process)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = process, .ctx_size_in = sizeof(*process));
	const struct attached_program *closer = program_named(bpf, "cpu_time_close");
	struct cpu_span span;

	if (closer)
		bpf_prog_test_run_opts(bpf_program__fd(closer->program), &run);
	if (bpf_map_lookup_and_delete_elem(map_fd(bpf, "vdso_cpu_spans"), process, &span) ||
	    !closer || span.process)
		return (struct num){ 0 };
	return NUM(span.to_ns > span.from_ns ? (int64_t)(span.to_ns - span.from_ns) : 0);
}

struct num charge_cpu_time(struct probe_run *run, struct table *budgets, struct count_key process,
			   struct num estimate_ns)
{
	struct num *left_ns;
	bool fresh;

	process.exec_id = 0;
	left_ns = table_get(budgets, &process, sizeof(process), sizeof(*left_ns), &fresh);
	if (fresh)
		*left_ns = take_span_ns(run->bpf, &process);
	if (!left_ns->known || !estimate_ns.known)
		return estimate_ns;
	if (estimate_ns.value > left_ns->value)
		estimate_ns.value = left_ns->value;
	left_ns->value -= estimate_ns.value;
	return estimate_ns;
}
