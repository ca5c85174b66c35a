// SPDX-License-Identifier: GPL-2.0-only
#include "probes/vdso/cpu_time.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "bpf/cpu_time.h"
#include "probes/maps.h"

static struct cpu_budget take_span(const struct attachment *bpf, const struct count_key *process)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = process, .ctx_size_in = sizeof(*process));
	const struct attached_program *closer = program_named(bpf, "cpu_time_close");
	struct cpu_span span;

	if (closer)
		bpf_prog_test_run_opts(bpf_program__fd(closer->program), &run);
	if (bpf_map_lookup_and_delete_elem(map_fd(bpf, "vdso_cpu_spans"), process, &span) ||
	    !closer || span.process)
		return (struct cpu_budget){ 0 };
	return (struct cpu_budget){
		NUM(span.to_ns > span.from_ns ? (int64_t)(span.to_ns - span.from_ns) : 0),
		(int64_t)span.threads
	};
}

struct cpu_budget *cpu_budget_of(struct probe_run *run, struct hash_map *budgets,
				 struct count_key process)
{
	struct cpu_budget *budget;
	bool fresh;

	process.exec_id = 0;
	budget = hash_map_get(budgets, &process, sizeof(process), sizeof(*budget), &fresh);
	if (fresh)
		*budget = take_span(run->bpf, &process);
	return budget;
}

struct num charge_cpu_time(struct cpu_budget *budget, struct num estimate_ns)
{
	if (!budget->left_ns.known || !estimate_ns.known)
		return estimate_ns;
	if (estimate_ns.value > budget->left_ns.value)
		estimate_ns.value = budget->left_ns.value;
	budget->left_ns.value -= estimate_ns.value;
	return estimate_ns;
}
