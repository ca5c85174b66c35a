// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/tune.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/run.h"
#include "commands/commands.h"
#include "host/cgroups.h"
#include "host/command.h"
#include "policy/load.h"

struct tune_options {
	struct tune_request request;
	struct tuning tuning;
	const char *policy;
};

#define AT(member) offsetof(struct tune_options, member)

static int parse_id(const struct option_spec *spec, const char *text, void *value)
{
	struct num *id = value;

	id->known = true;
	if (parse_integer(text, 0, UINT32_MAX, &id->value))
		return fail(EINVAL,
			    "--%s %s is not a whole number of 0 or more; slowpath tune lists them",
			    spec->name, text);
	return 0;
}

static int parse_mode(const struct option_spec *spec, const char *text, void *value)
{
	struct nearest nearest = { .typed = text };

	*(const struct tune_mode **)value = tune_mode_named(text);
	if (tune_mode_named(text))
		return 0;
	for (const struct tune_mode *mode = tune_modes; mode->name; mode++)
		nearest_offer(&nearest, mode->name);
	if (is_likely_slip(&nearest))
		return fail(EINVAL, "there is no mode \"%s\"; did you mean %s?", text,
			    nearest.best);
	return fail(EINVAL, "there is no mode \"%s\"; choose from: %s", text, spec->choices);
}

static int parse_tunable(const struct option_spec *spec, const char *text, void *value)
{
	static const char *const forms[] = {
		[TUNABLE_COUNT] = "a whole number",
		[TUNABLE_DURATION] = "a time with a unit, such as 50us or 20ms",
		[TUNABLE_SWITCH] = "on or off",
	};
	enum tunable index = (spec->offset - AT(tuning.overrides)) / sizeof(struct num);
	const struct tunable_spec *tunable = &tunables[index];
	int64_t number = 0;
	bool on = false;
	int error;

	if (tunable->kind == TUNABLE_SWITCH)
		error = parse_switch(text, &on);
	else if (tunable->kind == TUNABLE_COUNT || same_text(text, "0"))
		error = parse_count(text, tunable->max, &number);
	else
		error = parse_duration(text, &number);
	if (error == -EINVAL)
		return fail(EINVAL, "--%s %s is not %s", spec->name, text, forms[tunable->kind]);
	if (error || number > tunable->max)
		return fail(ERANGE, "--%s %s is out of range; give at most %s", spec->name, text,
			    show_tunable(index, tunable->max).text);
	*(struct num *)value = NUM(number + on);
	return 0;
}

#define OVERRIDE(tunable) parse_tunable, AT(tuning.overrides[tunable])

static const struct option_spec specs[] = {
	{ "interface", 0, "NAME",
	  "this device's queues, in the processes' network namespace or else in this one",
	  parse_text, AT(tuning.interface) },
	{ "queue", 0, "N", "only this receive queue", parse_id, AT(tuning.queue) },
	{ "napi-id", 0, "ID",
	  "only this NAPI instance, for a driver that does not number its queues", parse_id,
	  AT(request.napi_id) },
	{ "pid", 0, "LIST", "the epoll sets of these processes and their descendants", parse_pids,
	  AT(request.scope), .repeatable = true },
	{ "comm", 0, "NAME", "the epoll sets of processes with this name", parse_text,
	  AT(request.scope.comm) },
	{ "cgroup", 0, "PATH", "the epoll sets of processes in or below this cgroup (v2)",
	  parse_text, AT(request.scope.cgroup) },
	{ "unit", 0, "NAME", "the epoll sets of this systemd unit", parse_text,
	  AT(request.scope.unit) },
	{ "container", 0, "NAME", "the epoll sets of the container with this name or id",
	  parse_text, AT(request.scope.container) },
	{ "mode", 0, "MODE", "a set of values; see below", parse_mode, AT(tuning.mode),
	  .choices = "base defer napibusy fullbusy suspend" },
	{ "defer-hard-irqs", 0, "N", "empty polls before a queue's interrupts are enabled again",
	  OVERRIDE(TUNE_DEFER_HARD_IRQS) },
	{ "gro-flush-timeout", 0, "TIME", "the time between those polls, such as 20us",
	  OVERRIDE(TUNE_GRO_FLUSH_TIMEOUT) },
	{ "irq-suspend-timeout", 0, "TIME", "how long a busy server may keep interrupts off",
	  OVERRIDE(TUNE_IRQ_SUSPEND_TIMEOUT) },
	{ "busy-poll-usecs", 0, "N", "microseconds that epoll_wait polls before it sleeps",
	  OVERRIDE(TUNE_BUSY_POLL_USECS) },
	{ "busy-poll-budget", 0, "N", "packets in one such poll", OVERRIDE(TUNE_BUSY_POLL_BUDGET) },
	{ "prefer-busy-poll", 0, "on|off", "let those polls take the place of softirq",
	  OVERRIDE(TUNE_PREFER_BUSY_POLL), .choices = "on off" },
	{ "policy", 0, "FILE", "take the settings from a policy's tune section", parse_text,
	  AT(policy) },
	{ "follow", 0, NULL, "keep running, tune new epoll sets and workers, and undo when stopped",
	  parse_flag, AT(request.follow) },
	{ "dry-run", 0, NULL, "show what would change", parse_flag, AT(request.dry_run) },
	{ "undo", 0, NULL, "restore the old values of what is named, or of everything", parse_flag,
	  AT(request.undo) },
	{ "json", 0, NULL, "print records as JSON Lines", parse_flag, AT(request.json) },
	{ 0 },
};

static const struct example examples[] = {
	{ "", "show the current settings" },
	{ "--interface eth0 --mode suspend --pid 812", "switch IRQ suspension on for a server" },
	{ "--interface eth0 --mode suspend -- memcached -u nobody",
	  "start a server with it, and undo when the server ends" },
	{ "--undo", "restore everything" },
	{ 0 },
};

static void print_mode_help(void)
{
	puts("\nModes (with the six values, in the order above):");
	for (const struct tune_mode *mode = tune_modes; mode->name; mode++) {
		printf("  %-8s  %s (", mode->name, mode->help);
		for (enum tunable i = 0; i < TUNABLES; i++)
			printf("%s%s", show_tunable(i, mode->values[i]).text,
			       i + 1 < TUNABLES ? " / " : ")\n");
	}
}

/* The option of the first override from one tunable up to another, or NULL. */
static const char *override_among(const struct tuning *tuning, enum tunable first, enum tunable end)
{
	for (enum tunable i = first; i < end; i++)
		if (tuning->overrides[i].known)
			return tunables[i].name;
	return NULL;
}

static const char *value_option(const struct tuning *tuning)
{
	return tuning->mode ? "mode" : override_among(tuning, 0, TUNABLES);
}

static const char *queue_option(const struct tune_options *options)
{
	if (options->tuning.queue.known)
		return "queue";
	return options->request.napi_id.known ? "napi-id" : NULL;
}

static int check_values(const struct tune_options *options)
{
	const struct scope *scope = &options->request.scope;
	const struct tuning *tuning = &options->tuning;
	bool processes = scope_narrows_processes(scope) || options->request.command;
	const char *option;

	if (!tuning->interface && ((option = queue_option(options)) ||
				   (option = override_among(tuning, 0, FIRST_EPOLL_TUNABLE))))
		return fail(EINVAL, "--%s is about a device's queues; add --interface", option);
	if (tuning->queue.known && options->request.napi_id.known)
		return fail(EINVAL, "--queue and --napi-id each choose a queue; keep one");
	if (!processes && (option = override_among(tuning, FIRST_EPOLL_TUNABLE, TUNABLES)))
		return fail(
			EINVAL,
			"--%s is about a process's epoll sets; add --pid, --comm, --cgroup, --unit, --container or -- COMMAND",
			option);
	if (tuning->mode && !tuning->interface && !processes)
		return fail(EINVAL,
			    "--mode has nothing to apply to; add --interface, --pid or both");
	return 0;
}

static int check_combination(const struct tune_options *options)
{
	const struct tune_request *request = &options->request;
	const char *value = value_option(&options->tuning), *option;
	const char *staying = request->command ? "a command" : request->follow ? "--follow" : NULL;

	if (options->policy && ((option = value) || (option = queue_option(options)) ||
				(option = options->tuning.interface ? "interface" : NULL)))
		return fail(EINVAL, "--policy gives the devices and their values; drop --%s",
			    option);
	if (request->undo && value)
		return fail(EINVAL, "--undo restores the saved values; drop --%s", value);
	if (request->undo && staying)
		return fail(EINVAL, "--undo does not go with %s; drop one of them", staying);
	if (request->command && request->scope.pid_count)
		return fail(EINVAL, "--pid and a command each name the processes; keep one");
	if (request->show && (staying || request->dry_run))
		return fail(EINVAL, "%s needs settings to apply; add --mode or --policy",
			    staying ? staying : "--dry-run");
	return check_values(options);
}

static int run_policy(struct tune_options *options)
{
	struct policy *policy = policy_load(options->policy);
	struct tuning *tunings;
	size_t count = 0;
	int result;

	if (!policy)
		return -EINVAL;
	tunings = xalloc(hash_map_size(&policy->tunings) * sizeof(*tunings));
	hash_map_for_each(struct tuning, tuning, &policy->tunings)
		tunings[count++] = *tuning;
	options->request.tunings = tunings;
	options->request.tuning_count = count;
	result = count ? run_tune(&options->request)
		       : fail(EINVAL, "%s has no tune section", options->policy);
	free(tunings);
	policy_free(policy);
	return result;
}

static int run(struct tune_options *options)
{
	struct tune_request *request = &options->request;
	char *cgroup = request->scope.cgroup ? cgroup_normal_path(request->scope.cgroup) : NULL;
	int result;

	request->scope.cgroup = cgroup;
	request->show = !request->undo && !options->policy && !value_option(&options->tuning);
	request->tunings = &options->tuning;
	request->tuning_count = 1;
	result = check_combination(options);
	if (!result && request->command)
		result = command_find(*request->command);
	if (!result)
		result = options->policy ? run_policy(options) : run_tune(request);
	free(cgroup);
	return result;
}

int command_tune(int argc, char **argv)
{
	struct tune_options options = { 0 };
	struct command_line line = {
		.name = "tune",
		.usage = "[OPTIONS] [-- COMMAND...]",
		.about =
			"Set how packets reach a server: its device's receive queues, and its own epoll sets while it runs.\n"
			"Old values are saved first. With no values given, show the current ones.",
		.groups = (const struct option_group[]){ { specs, &options }, { 0 } },
		.more_help = print_mode_help,
		.examples = examples,
		.takes_command = true,
	};
	int result = parse_command_line(&line, argc, argv);

	if (result)
		return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
	options.request.command = line.command;
	result = run(&options);
	return result < 0 ? EXIT_CANNOT_RUN : result;
}
