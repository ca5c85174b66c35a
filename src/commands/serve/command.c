// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/run.h"
#include "commands/commands.h"
#include "commands/serve/health.h"
#include "commands/serve/server.h"
#include "util/text.h"
#include "util/units.h"

#define DEFAULT_LISTEN "127.0.0.1:9473"
#define DEFAULT_INTERVAL_NS (5 * NSEC_PER_SEC)
#define DEFAULT_WINDOW_NS (300 * NSEC_PER_SEC)
#define DEFAULT_HISTORY_BYTES (16 << 20)
#define DEFAULT_FLIGHT_BYTES (100 << 20)
#define MIN_BYTES (16 << 10)
#define MAX_BYTES (INT64_C(1) << 40)

static int parse_listen(const struct option_spec *spec, const char *text, void *endpoint)
{
	if (parse_endpoint(text, endpoint))
		return fail(
			EINVAL,
			"--listen %s is not an IP address and a port; write it like 127.0.0.1:9473, [::1]:9473, or :9473 for every address",
			text);
	return 0;
}

static int parse_size(const struct option_spec *spec, const char *text, void *value)
{
	static const char *const units[] = { "k K kB KB Ki KiB", "m M MB Mi MiB", "g G GB Gi GiB" };
	const char *unit;
	double size = strtod(text, (char **)&unit);
	bool known = !*unit;

	for (size_t i = 0; !known && i < ARRAY_SIZE(units); i++) {
		size *= 1024;
		known = list_has(units[i], " ", unit + (*unit == ' '));
	}
	if (!known || unit == text)
		return fail(EINVAL, "--%s %s is not a size; write it like 512K, 16M or 1G",
			    spec->name, text);
	if (!(size >= MIN_BYTES && size <= (double)MAX_BYTES))
		return fail(ERANGE, "--%s %s is out of range; give 16K to 1024G", spec->name, text);
	*(int64_t *)value = (int64_t)size;
	return 0;
}

#define AT(member) offsetof(struct server_options, member)

static const struct option_spec server_specs[] = {
	{ "listen", 0, "ADDRESS:PORT", "where to serve HTTP (default: " DEFAULT_LISTEN ")",
	  parse_listen, AT(listen) },
	{ "policy", 0, "FILE", "judge by this policy, and read it again on SIGHUP", parse_text,
	  AT(policy) },
	{ "window", 0, "TIME", "how far back verdicts and flight recordings reach (default: 5m)",
	  parse_period, AT(window_ns) },
	{ "history-size", 0, "SIZE", "memory limit for the window's records (default: 16M)",
	  parse_size, AT(history_bytes) },
	{ "flight-dir", 0, "DIR", "save the window here when a rule starts failing, and on SIGUSR1",
	  parse_text, AT(flight_directory) },
	{ "flight-max-size", 0, "SIZE", "disk space limit for those recordings (default: 100M)",
	  parse_size, AT(flight_bytes) },
	{ 0 },
};

static const struct option_spec list_specs[] = {
	{ "list-metrics", 0, NULL, "describe every metric", parse_flag, 0 },
	{ 0 },
};

static void more_help(void)
{
	print_probe_help();
	puts("\nPages:\n"
	     "  /metrics   counters, verdicts and slowpath's own health, for Prometheus\n"
	     "  /verdicts  the window's verdicts with their reasons and remedies, as JSON Lines\n"
	     "  /healthz   answers ok while tracing goes on");
}

static void list_metrics(void)
{
	puts("| metric | type | labels | meaning |\n|---|---|---|---|");
	print_metric_reference(stdout);
	print_health_reference(stdout);
}

static int serve(struct server_options *server, const struct session_options *tracing)
{
	if (server->flight_bytes && !server->flight_directory)
		return fail(
			EINVAL,
			"--flight-max-size limits the recordings in --flight-dir; give that too");
	if (server->window_ns < tracing->interval_ns)
		return fail(
			EINVAL,
			"a window of %s is shorter than the interval of %s; raise --window, or lower --interval",
			show_duration(server->window_ns).text,
			show_duration(tracing->interval_ns).text);
	if (!server->flight_bytes)
		server->flight_bytes = DEFAULT_FLIGHT_BYTES;
	return run_server(server, tracing);
}

int command_serve(int argc, char **argv)
{
	struct server_options server = { .window_ns = DEFAULT_WINDOW_NS,
					 .history_bytes = DEFAULT_HISTORY_BYTES };
	struct run_options options = { .session.interval_ns = DEFAULT_INTERVAL_NS };
	bool listing = false;
	struct command_line line = {
		.name = "serve",
		.usage = "[OPTIONS]",
		.about =
			"Trace until stopped, judge a sliding window, and export counts and verdicts to Prometheus. Once\n"
			"the probes are attached, it gives up its capabilities.",
		.groups =
			(const struct option_group[]){
				{ server_specs, &server },
				{ scope_option_specs, &options },
				{ attach_option_specs, &options },
				{ list_specs, &listing },
				{ 0 },
			},
		.examples =
			(const struct example[]){
				{ "--listen :9473 --policy /etc/slowpath/policy.yaml",
				  "let the fleet's Prometheus scrape this host" },
				{ "--flight-dir /var/lib/slowpath",
				  "keep the five minutes before each failure" },
				{ 0 },
			},
		.more_help = more_help,
	};
	int result;

	hold_server_signals();
	parse_endpoint(DEFAULT_LISTEN, &server.listen);
	result = parse_run_options(&line, &options, argc, argv);
	if (!result && listing)
		list_metrics();
	else if (!result)
		result = serve(&server, &options.session);
	free_run_options(&options);
	return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
}
