// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/health.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/serve/exposition.h"
#include "commands/serve/http.h"
#include "commands/serve/log.h"
#include "host/clock.h"
#include "host/files.h"
#include "record/listed_probes.h"

struct own_metric {
	struct metric_family family;
	/* One without labels has a value, and the others print their own samples. */
	struct num (*value)(const struct server *server);
	void (*print)(const struct server *server, const char *name, FILE *out);
};

/* Names and values alternate, and end with NULL. */
static void print_labelled(FILE *out, const char *name, const char *const *pairs, int64_t value)
{
	char *labels = NULL;

	for (; *pairs; pairs += 2)
		append_label(&labels, pairs[0], pairs[1]);
	print_sample(out, name, labels, value, false);
	free(labels);
}

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void print_verdicts(const struct server *server, const char *name, FILE *out)
{
	hash_map_for_each(struct rule_status, status, &server->window.statuses)
		for (enum result result = 0; result < RESULTS; result++)
			print_labelled(out, name,
				       LABELS("rule", status->rule, "severity", status->severity,
					      "result", result_names[result]),
				       status->result == result);
}

static void print_failures(const struct server *server, const char *name, FILE *out)
{
	hash_map_for_each(struct rule_status, status, &server->window.statuses)
		print_labelled(out, name,
			       LABELS("rule", status->rule, "severity", status->severity),
			       status->failures);
}

static void print_info(const struct server *server, const char *name, FILE *out)
{
	const struct header *header = server->metrics.header;

	print_labelled(out, name, LABELS("version", header->version, "kernel", header->kernel), 1);
}

static void print_signals(const struct server *server, const char *name, FILE *out)
{
	for_each_listed_probe(probe, server->metrics.header)
		for_each_listed_signal(signal, &probe)
			if (!same_text(signal.mechanism, SIGNAL_ABSENT))
				print_labelled(out, name,
					       LABELS("probe", probe.name, "signal", signal.name,
						      "mechanism", signal.mechanism),
					       !same_text(signal.mechanism, SIGNAL_MISSING));
}

static void print_recordings(const struct server *server, const char *name, FILE *out)
{
	if (!server->recorder.path)
		return;
	print_labelled(out, name, LABELS("result", "written"), server->recorder.written);
	print_labelled(out, name, LABELS("result", "failed"), server->recorder.failed);
}

static struct num window_ns(const struct server *server)
{
	return NUM(history_span_ns(&server->window.history));
}

static struct num history_bytes(const struct server *server)
{
	return NUM(server->window.history.bytes);
}

static struct num policy_current(const struct server *server)
{
	return NUM_IF(server->options.policy, !server->reload_failed);
}

static struct num started_ns(const struct server *server)
{
	return NUM(server->started_wall_ns);
}

static struct num cpu_ns(const struct server *server)
{
	return NUM(clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

static struct num bpf_ns(const struct server *server)
{
	int64_t ns = session_bpf_time_ns(server->session);

	return NUM_IF(ns, ns);
}

static struct num resident_bytes(const struct server *server)
{
	char *pages = read_text("/proc/self/statm");
	const char *resident = pages ? strchr(pages, ' ') : NULL;
	struct num bytes = NUM_IF(resident, strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE));

	free(pages);
	return bytes;
}

static struct num overflowed(const struct server *server)
{
	return NUM(server->metrics.counters.overflowed);
}

static struct num clients_dropped(const struct server *server)
{
	return NUM(http_clients_dropped(server->http));
}

static struct num lines_dropped(const struct server *server)
{
	return NUM(log_lines_dropped());
}

static struct num expired(const struct server *server)
{
	return NUM(server->metrics.counters.expired);
}

static const struct own_metric metrics[] = {
	{ { "slowpath_rule_verdict", "gauge", "rule severity result",
	    "1 for the rule's worst result over the window, and 0 for the other three" },
	  .print = print_verdicts },
	{ { "slowpath_rule_failures_total", "counter", "rule severity",
	    "times that the rule began to fail for a subject, such as a workload or a queue" },
	  .print = print_failures },
	{ { "slowpath_window_seconds", "gauge", "",
	    "the span that is judged, which is shorter than --window after a start" },
	  window_ns },
	{ { "slowpath_policy_last_reload_successful", "gauge", "",
	    "0 if the latest reload was refused, so that an older policy is in force; only with --policy" },
	  policy_current },
	{ { "slowpath_info", "gauge", "version kernel",
	    "1, with slowpath's version and the kernel release" },
	  .print = print_info },
	{ { "slowpath_probe_attached", "gauge", "probe signal mechanism",
	    "1 for each signal that has a source, and 0 for one that is missing" },
	  .print = print_signals },
	{ { "slowpath_start_time_seconds", "gauge", "", "when it started, since the epoch" },
	  started_ns },
	{ { "slowpath_cpu_seconds_total", "counter", "", "CPU time of the slowpath process" },
	  cpu_ns },
	{ { "slowpath_bpf_cpu_seconds_total", "counter", "",
	    "CPU time of its BPF programs; only while the sysctl kernel.bpf_stats_enabled is set" },
	  bpf_ns },
	{ { "slowpath_resident_memory_bytes", "gauge", "",
	    "resident memory of the slowpath process" },
	  resident_bytes },
	{ { "slowpath_history_bytes", "gauge", "", "memory that the window's records take" },
	  history_bytes },
	{ { "slowpath_overflowed_records_total", "counter", "",
	    "records that were counted in an overflow series, for lack of room for their labels" },
	  overflowed },
	{ { "slowpath_expired_series_total", "counter", "",
	    "series that were removed, for being idle or to make room" },
	  expired },
	{ { "slowpath_flight_recordings_total", "counter", "result",
	    "flight recordings written, and failed; only with --flight-dir" },
	  .print = print_recordings },
	{ { "slowpath_http_clients_dropped_total", "counter", "",
	    "connections closed for being too slow, too long or too many" },
	  clients_dropped },
	{ { "slowpath_log_lines_dropped_total", "counter", "",
	    "lines left out of the log because standard error was not being read" },
	  lines_dropped },
};

void print_health(const struct server *server, FILE *out)
{
	for (const struct own_metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		const char *name = metric->family.name;
		struct num value = metric->value ? metric->value(server) : (struct num){ 0 };

		print_family(out, &metric->family);
		if (metric->print)
			metric->print(server, name, out);
		else if (value.known)
			print_sample(out, name, NULL, value.value, strstr(name, "_seconds"));
	}
}

void print_health_reference(FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		print_family_reference(out, &metrics[i].family);
}
