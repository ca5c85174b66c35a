// SPDX-License-Identifier: GPL-2.0-only
#include "probes/header.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "bpf/arch.h"
#include "host/files.h"
#include "probes/guard/pins.h"
#include "probes/probe.h"
#include "record/json.h"
#include "record/listed_probes.h"
#include "util/text.h"

static const char *const mechanism_names[] = {
	[NO_SOURCE] = SIGNAL_MISSING,
	[BY_SERIES] = "series",
	[BY_FENTRY] = "fentry",
	[BY_TRACEPOINT] = "tracepoint",
	[BY_KERNEL_LOG] = "kernel_log",
	[BY_POLLING] = "polling",
	[BY_SCAN] = "scan",
};

static void add_once(struct json_object *array, const char *text)
{
	for (size_t i = 0; text && i < json_object_array_length(array); i++)
		if (same_text(json_object_get_string(json_object_array_get_idx(array, i)), text))
			return;
	if (text)
		json_object_array_add(array, json_object_new_string(text));
}

static const char *limit_of(const struct signal *signal, const struct signal_state *state)
{
	if (state->absent)
		return signal->absent;
	return state->source ? state->source->limit : signal->without;
}

/* A signal that has only one kind of source says nothing about how the probe attached. */
static enum mechanism weakest_mechanism(const struct probe_run *run)
{
	enum mechanism weakest = NO_SOURCE, first = NO_SOURCE;

	for (size_t i = 0; i < run->probe->signal_count; i++) {
		const struct source *sources = run->probe->signals[i].sources;
		enum mechanism mechanism = probe_mechanism(run, i);

		first = first ? first : mechanism;
		if (sources[0].mechanism <= BY_FENTRY && sources[1].mechanism &&
		    !run->probe->signals[i].minor && mechanism > weakest)
			weakest = mechanism;
	}
	return weakest ? weakest : first;
}

static struct json_object *describe_probe(const struct probe_run *run)
{
	struct json_object *probe = json_object_new_object(), *signals = json_object_new_object();
	struct json_object *limits = json_object_new_array(), *refused = json_object_new_array();

	for (size_t i = 0; i < run->probe->signal_count; i++) {
		const struct signal *signal = &run->probe->signals[i];
		const struct signal_state *state = &run->signals[i];

		json_add_text(signals, signal->name,
			      state->absent ? SIGNAL_ABSENT
					    : mechanism_names[probe_mechanism(run, i)]);
		add_once(limits, limit_of(signal, state));
		add_once(refused, state->refused);
	}
	json_add_text(probe, "attach", mechanism_names[weakest_mechanism(run)]);
	if (!run->probe->by_default)
		json_object_object_add(probe, "optional", json_object_new_boolean(true));
	json_object_object_add(probe, "signals", signals);
	json_object_object_add(probe, "limits", limits);
	json_object_object_add(probe, "refused", refused);
	return probe;
}

/* Enough to recognise it by, and far below the limit on a line. */
#define MAX_COMMAND_WORDS 64

struct header *make_header(const struct session_options *options, const struct probe_run *runs,
			   size_t run_count)
{
	struct header header = { .record.type = &header_type };
	char *boot_id = read_text("/proc/sys/kernel/random/boot_id"), *command = NULL;
	struct utsname system;
	struct header *copy;

	uname(&system);
	for (int i = 0; options->command && options->command[i] && i < MAX_COMMAND_WORDS; i++)
		append(&command, "%s%.256s", i ? " " : "", options->command[i]);
	header.format = NUM(RECORD_FORMAT);
	header.version = SLOWPATH_VERSION;
	header.kind = options->kind;
	header.arch = ABI_NATIVE_NAME;
	header.kernel = system.release;
	header.boot_id = boot_id;
	header.host = system.nodename;
	header.command = command;
	header.duration_ns = NUM_IF(options->duration_ns, options->duration_ns);
	header.interval_ns = NUM(options->interval_ns);
	header.scope = describe_scope(&options->scope, NULL);
	header.sees_guard = NUM(guard_would_be_seen());
	header.probes = json_object_new_object();
	for (size_t i = 0; i < run_count; i++)
		json_object_object_add(header.probes, runs[i].probe->name,
				       describe_probe(&runs[i]));
	copy = record_copy(&header.record);
	json_object_put(header.scope);
	json_object_put(header.probes);
	free(boot_id);
	free(command);
	return copy;
}
