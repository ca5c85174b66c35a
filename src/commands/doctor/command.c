// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "cli/verdicts.h"
#include "commands/commands.h"
#include "commands/doctor/facts.h"
#include "commands/doctor/scan.h"
#include "host/workloads.h"
#include "policy/load.h"
#include "probes/probe.h"
#include "rules/engine.h"
#include "util/text.h"

/* The probes report what they find as they start, so they need not stay. */
#define PROBE_TRIAL_NS NSEC_PER_MSEC

static const struct option_spec input_specs[] = {
	{ "input", 0, "FILE", "show a report saved with -o (- is standard input)", parse_text,
	  offsetof(struct run_options, input) },
	{ 0 },
};

static const struct option_spec root_specs[] = {
	{ "root", 0, "DIR", "examine a copy of another host's sys and proc", parse_text, 0, true },
	{ 0 },
};

static const struct option_spec policy_specs[] = {
	{ "policy", 0, "FILE", "apply this policy's guard, clock-rate and time-sync", parse_text,
	  0 },
	{ 0 },
};

static void more_help(void)
{
	print_rule_help(doctor_rules);
}

static int scan(const char *root, const struct run_options *options, struct sink *sink,
		struct outputs *outputs)
{
	struct session_options trial = options->session;
	struct workload_namer namer;
	char *every_probe = NULL;
	int error, close_error;

	for (const struct probe *const *probe = probes; *probe; probe++)
		append(&every_probe, "%s,", (*probe)->name);
	trial.scope.probes = every_probe;
	trial.duration_ns = PROBE_TRIAL_NS;
	workload_namer_init(&namer, root, sink);
	error = scan_host(root, &trial, &namer.sink);
	workload_namer_release(&namer);
	close_error = writer_close(&outputs->writer);
	free(every_probe);
	return error ? error : close_error;
}

static enum exit_status examine(const char *root, const struct run_options *options)
{
	struct fact_output text;
	enum exit_status status;
	struct outputs outputs;
	struct engine engine;
	int error;

	fact_output_init(&text);
	engine_init(&engine, doctor_rules, options->policy, NULL,
		    open_outputs(&outputs, options, &text.sink));
	error = options->input ? run_into(options, &engine.sink, &outputs)
			       : scan(root, options, &engine.sink, &outputs);
	status = error ? EXIT_CANNOT_RUN : engine_exit_status(&engine);
	engine_release(&engine);
	fact_output_release(&text);
	return status;
}

/* The rest of a policy is about what a host does over time, which is for check to judge. */
static struct policy part_for_doctor(const struct policy *policy)
{
	struct policy part = { .path = policy->path, .guard = policy->guard };

	hash_map_for_each(struct policy_entry, entry, &policy->entries) {
		for (const struct rule *const *rule = doctor_rules; *rule; rule++) {
			struct policy_entry *copy;

			if (!list_has("clock-rate time-sync", " ", (*rule)->name) ||
			    !same_text((*rule)->name, entry->rule->name))
				continue;
			copy = hash_map_append(&part.entries, sizeof(*copy));
			*copy = *entry;
			copy->rule = *rule;
		}
	}
	return part;
}

static enum exit_status examine_under(const char *path, const char *root,
				      struct run_options options)
{
	enum exit_status status = EXIT_CANNOT_RUN;
	struct policy *policy = policy_load(path), part;

	if (!policy)
		return EXIT_CANNOT_RUN;
	part = part_for_doctor(policy);
	options.policy = &part;
	if (options.output && same_file(path, options.output))
		log_error("-o would overwrite the policy; name another file");
	else if (!guards_anything(&part.guard) && !hash_map_size(&part.entries))
		log_error(
			"%s has no guard section and no entry for clock-rate or time-sync, which are all that doctor reads of a policy; slowpath check judges the rest",
			path);
	else
		status = examine(root, &options);
	hash_map_clear(&part.entries, NULL);
	policy_free(policy);
	return status;
}

int command_doctor(int argc, char **argv)
{
	struct run_options options = { 0 };
	const char *root = "", *policy = NULL;
	struct command_line line = {
		.name = "doctor",
		.usage = "[OPTIONS]",
		.about =
			"Show the state of this host's clocks, time namespaces and receive queues, what is wrong with it,\n"
			"and which probes can attach. Without privileges it shows what it can, and says what it left out.",
		.groups =
			(const struct option_group[]){
				{ output_option_specs, &options },
				{ input_specs, &options },
				{ policy_specs, (void *)&policy },
				{ root_specs, (void *)&root },
				{ attach_option_specs, &options },
				{ 0 },
			},
		.more_help = more_help,
		.examples =
			(const struct example[]){
				{ "-o host.jsonl", "examine this host, and save the report" },
				{ "--input host.jsonl", "show that report on another machine" },
				{ 0 },
			},
	};
	int result = parse_run_options(&line, &options, argc, argv);
	enum exit_status status = result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;

	if (!result)
		status = policy ? examine_under(policy, root, options) : examine(root, &options);
	free_run_options(&options);
	return status;
}
