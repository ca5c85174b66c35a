// SPDX-License-Identifier: GPL-2.0-only
#include "views/costs.h"

#include <string.h>

#include "record/types/bench.h"
#include "record/types/process.h"
#include "util/units.h"
#include "views/stdout.h"
#include "views/text.h"

#define ROW "%-25s %-8s %22s %20s %16s %10s %9s"

struct cost_row {
	struct bench_clock *host, *shifted;
};

static struct text512 show_cost(const struct cost *cost, bool precise)
{
	int digits = precise && cost->median_ps.value < 100000;

	return format_text("%.*f (%.*f-%.*f)", digits, (double)cost->median_ps.value / 1000, digits,
			   (double)cost->p10_ps.value / 1000, digits,
			   (double)cost->p90_ps.value / 1000);
}

static struct text512 show_shifted(const struct cost_row *row)
{
	double shifted_ps, host_ps = (double)row->host->hot.median_ps.value;

	if (!row->shifted)
		return format_text("-");
	shifted_ps = (double)row->shifted->hot.median_ps.value;
	return format_text("%.*f (%+.0f%%)", shifted_ps < 100000, shifted_ps / 1000,
			   100 * (shifted_ps - host_ps) / host_ps);
}

static void print_table(const struct cost_output *output)
{
	puts("\nNanoseconds a call: median (10th-90th percentile).\n");
	print_line(ROW, "clock", "route", "hot cache", "cold cache", "time namespace", "resolution",
		   "step");
	hash_map_for_each(struct cost_row, row, &output->rows) {
		const struct bench_clock *host = row->host;

		if (host)
			print_line(ROW, host->clock,
				   host->enters_kernel.value && !strcmp(host->route, "vdso")
					   ? "fallback"
					   : host->route,
				   show_cost(&host->hot, true).text,
				   show_cost(&host->cold, false).text, show_shifted(row).text,
				   show_duration(host->resolution_ns.value).text,
				   host->step_ns.known ? show_duration(host->step_ns.value).text
						       : "-");
	}
	puts("\nfallback: the vDSO does not serve it here, so libc's call enters the kernel.\n"
	     "step: the smallest advance seen between two reads.");
}

static void print_host(const struct bench_host *host)
{
	print_line("Clocksource: %s", host->clocksource ? host->clocksource : "unknown");
	print_line("slowpath/tsc.h uses: %s", host->calibration);
	if (host->no_namespace)
		print_line("No time namespace could be made: %s", host->no_namespace);
	if (host->emulated.value)
		print_line("This CPU is emulated: the figures say nothing about hardware.");
}

static int take(struct sink *sink, const struct record *record)
{
	struct cost_output *output = container_of(sink, struct cost_output, sink);
	const struct bench_clock *cost = RECORD_AS(bench_clock, record);

	if (cost) {
		struct cost_row *row = hash_map_get_named(&output->rows, sizeof(*row), NULL,
							  "%s %s", cost->clock, cost->route);

		record_keep(cost->time_namespace.value ? &row->shifted : &row->host, record);
	} else if (record->type == &header_type) {
		print_header(RECORD_AS(header, record), false);
	} else if (record->type == &bench_host_type) {
		print_host((const struct bench_host *)record);
	} else if (record->type == &end_type) {
		print_table(output);
	}
	return 0;
}

void cost_output_init(struct cost_output *output)
{
	*output = (struct cost_output){ .sink = { take, flush_stdout } };
}

static void free_row(void *row)
{
	record_free(((struct cost_row *)row)->host);
	record_free(((struct cost_row *)row)->shifted);
}

void cost_output_release(struct cost_output *output)
{
	hash_map_clear(&output->rows, free_row);
}
