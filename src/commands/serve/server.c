// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/server.h"

#include <errno.h>
#include <event2/event.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "commands/serve/health.h"
#include "commands/serve/http.h"
#include "commands/serve/log.h"
#include "host/clock.h"
#include "host/privileges.h"
#include "record/filter.h"
#include "util/text.h"

#define MAX_RESTATE_NS (60 * NSEC_PER_SEC)
/* A window that is costly to judge is judged less often, so as to take this part of a CPU. */
#define JUDGING_SHARE 50

static void judge(struct server *server, int64_t now_ns)
{
	int64_t cost_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID), longest_ns;
	const char *failing = window_evaluate(&server->window);

	/* The rules' memory is needed only for a moment, and is most of it after a flood. */
	malloc_trim(0);
	cost_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	/* Nothing may pass through the window unjudged. */
	longest_ns = server->options.window_ns / 2;
	server->evaluate_after_ns =
		now_ns +
		(cost_ns * JUDGING_SHARE < longest_ns ? cost_ns * JUDGING_SHARE : longest_ns);
	if (failing || server->dump_asked)
		flight_record(&server->recorder, &server->window, failing ? failing : "signal");
	server->dump_asked = false;
}

static void interval_ended(struct session_ops *ops)
{
	struct server *server = container_of(ops, struct server, ops);
	struct record now = { NULL, host_clock_ns(CLOCK_BOOTTIME), clock_ns(CLOCK_REALTIME) };
	int64_t restated_ns = session_restated_ns(server->session);

	state_expire(&server->metrics.state, restated_ns);
	metrics_expire(&server->metrics, now.time_ns);
	log_queue_drain();
	history_advance(&server->window.history, &now, restated_ns);
	if (now.time_ns >= server->evaluate_after_ns)
		judge(server, now.time_ns);
	http_expire_pages(server->http);
}

static int take(struct sink *sink, const struct record *record)
{
	struct server *server = container_of(sink, struct server, sink);

	if (record->type != &end_type) {
		metrics_add(&server->metrics, record);
		history_add(&server->window.history, record);
	} else if (server->session) {
		/* A fault in the last moments still gets its recording. */
		server->evaluate_after_ns = 0;
		interval_ended(&server->ops);
	}
	return 0;
}

/* Signals */

static void evaluate_now(struct server *server)
{
	server->evaluate_after_ns = 0;
	session_end_interval(server->session);
}

static void warn_of_missing_probes(const struct server *server)
{
	char *needed = policy_probes(server->window.policy), *rest = needed;

	for (const char *probe; !server->window.probes && (probe = strsep(&rest, ","));)
		if (!list_has(server->tracing.scope.probes, ",", probe))
			log_warning(
				"the policy needs the %s probe; restart slowpath serve to attach it",
				probe);
	free(needed);
}

/* Reading a pipe or a terminal would stop the loop. */
static struct policy *load_again(const char *path)
{
	struct stat status;

	if (strcmp(path, "-") != 0 && (stat(path, &status) || S_ISREG(status.st_mode)))
		return policy_load(path);
	log_error("%s is not a regular file, so it cannot be read again", path);
	return NULL;
}

static void reload(evutil_socket_t signal, short what, void *argument)
{
	struct server *server = argument;
	struct policy *policy;

	if (!server->options.policy) {
		log_warning("SIGHUP reloads the policy, but no --policy was given");
		return;
	}
	policy = load_again(server->options.policy);
	server->reload_failed = !policy;
	if (policy) {
		policy_free(server->window.policy);
		server->window.policy = policy;
		warn_of_missing_probes(server);
	}
	evaluate_now(server);
	if (policy)
		log_notice("reloaded %s", server->options.policy);
	else
		log_warning("%s was not reloaded, so the old policy stays in force",
			    server->options.policy);
}

static void dump(evutil_socket_t signal, short what, void *argument)
{
	struct server *server = argument;

	if (!server->recorder.path) {
		log_warning("SIGUSR1 saves a flight recording, but no --flight-dir was given");
		return;
	}
	server->dump_asked = true;
	evaluate_now(server);
}

static void child_ended(evutil_socket_t signal, short what, void *argument)
{
	struct server *server = argument;

	flight_reap(&server->recorder, &server->window);
	http_expire_pages(server->http);
}

static const struct {
	int number;
	event_callback_fn handle;
} signals[] = { { SIGHUP, reload }, { SIGUSR1, dump }, { SIGCHLD, child_ended } };

static void mask_signals(int how)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&set, signals[i].number);
	sigprocmask(how, &set, NULL);
}

void hold_server_signals(void)
{
	mask_signals(SIG_BLOCK);
}

/* Pages */

static void print_metrics(void *context, FILE *out)
{
	struct server *server = context;

	metrics_print(&server->metrics, out);
	print_health(server, out);
}

static void print_verdicts(void *context, FILE *out)
{
	window_print_verdicts(&((const struct server *)context)->window, out);
}

/* The loop that answers is the one that traces, so any answer shows that tracing goes on. */
static void print_alive(void *context, FILE *out)
{
	fputs("ok\n", out);
}

static void print_index(void *context, FILE *out)
{
	fputs("slowpath " SLOWPATH_VERSION " serves /metrics, /verdicts and /healthz.\n", out);
}

static const struct http_page pages[] = {
	{ "/metrics", "text/plain; version=0.0.4; charset=utf-8", print_metrics },
	{ "/verdicts", "application/x-ndjson", print_verdicts },
	{ "/healthz", "text/plain; charset=utf-8", print_alive },
	{ "/", "text/plain; charset=utf-8", print_index },
	{ 0 },
};

/* Starting */

/* The kernel checks capabilities when programs are loaded and attached, and files are opened. */
static uint64_t capabilities_still_needed(const struct server *server)
{
	if (server->tracing.stacks)
		return CAPABILITY(CAP_SYS_PTRACE) | CAPABILITY(CAP_DAC_READ_SEARCH);
	if (server->options.policy && !readable_without_capabilities(server->options.policy))
		return CAPABILITY(CAP_DAC_READ_SEARCH);
	return 0;
}

/* No client is accepted before this returns. */
static int began(struct session_ops *ops, struct session *session)
{
	struct server *server = container_of(ops, struct server, ops);
	int error = drop_capabilities(capabilities_still_needed(server));

	if (error)
		return error;
	server->session = session;
	window_evaluate(&server->window);
	log_notice("serving http://%s/metrics", endpoint_name(&server->options.listen).text);
	notify_ready();
	return 0;
}

static int serve(struct server *server, int listener)
{
	struct event_base *loop = server->ops.loop = must_have(event_base_new());
	struct event *handlers[ARRAY_SIZE(signals)];
	struct scope_filter filter;
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		handlers[i] =
			must_have(evsignal_new(loop, signals[i].number, signals[i].handle, server));
		evsignal_add(handlers[i], NULL);
	}
	mask_signals(SIG_UNBLOCK);
	server->http = http_open(loop, listener, pages, server);
	scope_filter_init(&filter, &server->tracing.scope, true, &server->sink);
	error = run_session_with_ops(&server->tracing, &filter.sink, &server->ops);
	scope_filter_release(&filter);
	http_close(server->http);
	hold_server_signals();
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		event_free(handlers[i]);
	event_base_free(loop);
	return error;
}

int run_server(const struct server_options *options, const struct session_options *tracing)
{
	struct server server = {
		.sink.take = take,
		.ops = { .interval_ended = interval_ended, .began = began, .takes_hangup = true },
		.options = *options,
		.tracing = *tracing,
		.window.probes = tracing->scope.probes,
		.recorder = { options->flight_directory, options->flight_bytes },
		.started_wall_ns = clock_ns(CLOCK_REALTIME),
	};
	char *probes = NULL;
	int result;

	if (options->policy && !(server.window.policy = policy_load(options->policy)))
		return -EINVAL;
	if (options->policy && !tracing->scope.probes)
		server.tracing.scope.probes = probes = policy_probes(server.window.policy);
	server.tracing.restate_ns =
		options->window_ns / 2 < MAX_RESTATE_NS ? options->window_ns / 2 : MAX_RESTATE_NS;
	history_init(&server.window.history, options->window_ns, options->history_bytes);
	log_queue_open();
	result = flight_open(&server.recorder);
	if (!result)
		result = listen_on(&server.options.listen);
	if (result >= 0)
		result = serve(&server, result);
	flight_close(&server.recorder, &server.window);
	log_queue_close();
	window_release(&server.window);
	metrics_release(&server.metrics);
	free(probes);
	return result;
}
