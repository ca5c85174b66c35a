// SPDX-License-Identifier: GPL-2.0-only
#include "probes/session.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/privileges.h"
#include "host/running_matches.h"
#include "host/workloads.h"
#include "probes/actors.h"
#include "probes/base.h"
#include "probes/config.h"
#include "probes/header.h"
#include "probes/losses.h"
#include "probes/maps.h"
#include "probes/running.h"
#include "util/text.h"

/* What the loop calls */

void session_end_interval(struct session *session)
{
	session_flush_probes(session, false);
	if (session->ops->interval_ended)
		session->ops->interval_ended(session->ops);
}

static void interval_is_up(struct session *session)
{
	int64_t duration_ns = session->options->duration_ns;
	int64_t left_ns = session->began_ns + duration_ns - host_clock_ns(CLOCK_BOOTTIME);

	/* A sliver of an interval at the end would only repeat the lines above it. */
	if (!duration_ns || left_ns > session->options->interval_ns / 4)
		session_end_interval(session);
}

static void time_is_up(struct session *session)
{
	session_stop(session, "duration");
}

static void interrupted(struct session *session)
{
	session_stop(session, "signal");
}

static void child_changed(struct session *session)
{
	if (!command_reap(&session->command))
		session_stop(session, "command");
}

static void key_pressed(struct session *session)
{
	if (!session->ops->input(session->ops))
		session_stop(session, "signal");
}

static void terminal_resized(struct session *session)
{
	session->ops->resized(session->ops);
}

/* Setting up */

static struct probe_run new_run(struct session *session, const struct probe *probe)
{
	return (struct probe_run){
		.probe = probe,
		.session = session,
		.options = session->options,
		.bpf = &session->bpf,
		.state = xalloc(probe->state_size),
	};
}

static void select_probes(struct session *session)
{
	const char *chosen = session->options->scope.probes;
	size_t count = 0;

	while (probes[count])
		count++;
	session->runs = xalloc((count + 1) * sizeof(*session->runs));
	for (const struct probe *const *probe = probes; *probe; probe++)
		if (chosen ? list_has(chosen, ",", (*probe)->name) : (*probe)->by_default)
			session->runs[session->run_count++] = new_run(session, *probe);
	session->runs[session->run_count] = new_run(session, base_probe_for(session->options));
}

static struct text512 data_section(const struct probe_run *run)
{
	return format_text(".data.%s", run->probe->name);
}

static int connect_maps(struct session *session)
{
	LIBBPF_OPTS(bpf_map_create_opts, outer);
	bool mapped;

	session->barrier_value =
		bpf_map_create(BPF_MAP_TYPE_ARRAY, "slowpath_inner", 4, 4, 1, NULL);
	outer.inner_map_fd = session->barrier_value;
	session->barrier_map =
		bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "slowpath_sync", 4, 4, 1, &outer);
	session->ring = ring_buffer__new(map_fd(&session->bpf, "events"), session_route_event,
					 session, NULL);
	session->shared = map_section(&session->bpf, ".data.shared");
	mapped = session->barrier_map >= 0 && session->ring && session->shared;
	for (struct probe_run *run = session->runs; run < session->runs + session->run_count;
	     run++) {
		run->data = map_section(&session->bpf, data_section(run).text);
		mapped = mapped && run->data;
	}
	return mapped ? 0 : fail(ENOMEM, "cannot set up the BPF maps: %s", strerror(errno));
}

static int open_session(struct session *session)
{
	const struct session_options *options = session->options;
	struct attach_request request = {
		.runs = session->runs,
		.run_count = session->run_count + 1,
		.allow_fentry = !options->forbid_fentry,
		.btf_path = options->btf_path,
	};
	int error = make_config(options, &request.config);

	if (!error)
		error = require_tracing_privileges();
	for (struct probe_run *run = session->runs;
	     !error && run < session->runs + session->run_count; run++) {
		if (run->probe->configure)
			run->probe->configure(run, &request.config);
		if (run->probe->calibrate)
			run->probe->calibrate(run);
	}
	if (!error)
		error = attach(&request, &session->bpf);
	if (!error)
		error = connect_maps(session);
	for (size_t i = 0; !error && i <= session->run_count; i++)
		if (session->runs[i].probe->prepare)
			error = session->runs[i].probe->prepare(&session->runs[i]);
	return error;
}

static void close_session(struct session *session)
{
	session_free_wakeups(session);
	for (struct probe_run *run = session->runs; run <= session->runs + session->run_count;
	     run++) {
		if (run->probe->release)
			run->probe->release(run);
		unmap_section(&session->bpf, data_section(run).text, run->data);
		for (size_t i = 0; i < run->probe->signal_count; i++)
			free(run->signals[i].refused);
		free(run->state);
	}
	unmap_section(&session->bpf, ".data.shared", (void *)session->shared);
	ring_buffer__free(session->ring);
	if (session->barrier_map >= 0)
		close(session->barrier_map);
	if (session->barrier_value >= 0)
		close(session->barrier_value);
	detach(&session->bpf);
	guard_watch_close(&session->guard);
	free_cgroup_paths(&session->cgroup_paths);
	if (!session->ops->loop)
		event_base_free(session->loop);
	free(session->runs);
}

/* Running */

static void report_matches(struct session *session)
{
	const struct session_options *options = session->options;
	struct matches matches = { .scope = &options->scope };
	struct filter_match match;

	if (!scope_narrows_processes(&options->scope))
		return;
	if (options->command)
		match_command(&matches, options->command);
	else
		match_running_processes(&matches);
	match = matches_record(&matches);
	session_emit(session, &match.record);
}

static int begin(struct session *session)
{
	struct header *header = make_header(session->options, session->runs, session->run_count);

	report_losses(session, false);
	guard_watch_open(&session->guard);
	session_emit(session, &header->record);
	session->began_ns = session->flushed_ns = session->restated_ns = header->record.time_ns;
	record_free(header);
	if (session->error)
		return session->error;
	for (struct probe_run *run = session->runs; run < session->runs + session->run_count; run++)
		if (run->probe->start)
			run->probe->start(run);
	guard_watch_start(session);
	report_matches(session);
	session_note_error(session, sink_flush(session->sink));
	if (session->ops->began && !session->error)
		session_note_error(session, session->ops->began(session->ops, session));
	return 0;
}

static void watch(struct session *session)
{
	const struct session_options *options = session->options;

	session_on(session, ring_buffer__epoll_fd(session->ring), EV_READ | EV_PERSIST, 0,
		   session_drain_events);
	session_on(session, -1, EV_PERSIST, options->interval_ns, interval_is_up);
	if (options->duration_ns)
		session_on(session, -1, 0, options->duration_ns, time_is_up);
	if (session->ops->input) {
		session_on(session, STDIN_FILENO, EV_READ | EV_PERSIST, 0, key_pressed);
		session_on(session, SIGWINCH, EV_SIGNAL | EV_PERSIST, 0, terminal_resized);
		/* Ctrl-\ must not leave the terminal raw. */
		session_on(session, SIGQUIT, EV_SIGNAL | EV_PERSIST, 0, interrupted);
	}
	if (options->command && !session->stopped_by) {
		session_on(session, SIGCHLD, EV_SIGNAL | EV_PERSIST, 0, child_changed);
		session_note_error(session, command_start(&session->command, options->command,
							  options->command_stdout_to_stderr));
	}
	if (!session->stopped_by)
		event_base_dispatch(session->loop);
}

static void finish(struct session *session)
{
	struct end end = { .record.type = &end_type, .stopped_by = session->stopped_by };

	session_flush_probes(session, true);
	end.lost = NUM(session->lost);
	end.duration_ns = NUM(host_clock_ns(CLOCK_BOOTTIME) - session->began_ns);
	end.exit_status = session->command.exit_status;
	session_emit(session, &end.record);
	session_note_error(session, sink_flush(session->sink));
	if (session->command.pid)
		command_stop(&session->command);
}

static void catch_stop_signals(struct session *session)
{
	struct sigaction hangup;

	session_on(session, SIGINT, EV_SIGNAL | EV_PERSIST, 0, interrupted);
	session_on(session, SIGTERM, EV_SIGNAL | EV_PERSIST, 0, interrupted);
	/* nohup asks for the run to outlive its terminal. */
	if (!session->ops->takes_hangup && !sigaction(SIGHUP, NULL, &hangup) &&
	    hangup.sa_handler != SIG_IGN)
		session_on(session, SIGHUP, EV_SIGNAL | EV_PERSIST, 0, interrupted);
}

int run_session_with_ops(const struct session_options *options, struct sink *sink,
			 struct session_ops *ops)
{
	struct workload_namer namer;
	struct session session = {
		.options = options,
		.sink = &namer.sink,
		.ops = ops,
		.barrier_map = -1,
		.barrier_value = -1,
	};
	int error;

	workload_namer_init(&namer, "", sink);
	session.loop = ops->loop ? ops->loop : must_have(event_base_new());
	catch_stop_signals(&session);
	select_probes(&session);
	error = open_session(&session);
	if (!error)
		error = begin(&session);
	if (!error) {
		watch(&session);
		finish(&session);
		error = session.error;
	}
	close_session(&session);
	workload_namer_release(&namer);
	return error;
}

int run_session(const struct session_options *options, struct sink *sink)
{
	return run_session_with_ops(options, sink, &(struct session_ops){ 0 });
}
