// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "cli/options.h"
#include "commands/commands.h"
#include "commands/guard/change.h"
#include "commands/guard/status.h"
#include "policy/load.h"

#define AT(member) offsetof(struct guard_options, member)

struct guard_options {
	const char *policy;
	bool audit, off, json;
};

static const struct option_spec specs[] = {
	{ "policy", 0, "FILE", "enforce this policy's guard, in place of any other", parse_text,
	  AT(policy) },
	{ "audit", 0, NULL, "with --policy: only report what would be denied", parse_flag,
	  AT(audit) },
	{ "off", 0, NULL, "lift the guard", parse_flag, AT(off) },
	{ "json", 0, NULL, "print records as JSON Lines", parse_flag, AT(json) },
	{ 0 },
};

static void more_help(void)
{
	puts("\nExit status: 0 done, 2 could not run. With no option: 0 a guard is in force, 1 none is, 3 unknown.");
}

static int load(const struct guard_options *options)
{
	struct policy *policy = policy_load(options->policy);
	int error = policy ? load_guard(policy, options->audit) : -EINVAL;

	policy_free(policy);
	if (!error)
		show_guard(options->json, false);
	return error;
}

static int lift(const struct guard_options *options)
{
	int lifted = lift_guard();

	if (lifted < 0)
		return lifted;
	if (options->json)
		show_guard(true, false);
	else
		puts(lifted ? "The guard is lifted." : "No guard was loaded.");
	return 0;
}

static int change(const struct guard_options *options)
{
	if (options->off && (options->policy || options->audit))
		return fail(EINVAL, "--off lifts the guard, and --%s loads one; drop one of them",
			    options->policy ? "policy" : "audit");
	if (options->audit && !options->policy)
		return fail(EINVAL, "--audit needs a policy to audit; add --policy FILE");
	return options->off ? lift(options) : load(options);
}

int command_guard(int argc, char **argv)
{
	struct guard_options options = { 0 };
	struct command_line line = {
		.name = "guard",
		.usage = "[--policy FILE [--audit] | --off] [--json]",
		.about =
			"Let only the executables and units that a policy names step the clock, steer it or switch the\n"
			"clocksource. The guard stays until it is lifted or the host reboots. With no option, show what is\n"
			"in force and the latest denials. It prevents accidents, and is no defence against root.",
		.groups = (const struct option_group[]){ { specs, &options }, { 0 } },
		.more_help = more_help,
		.examples =
			(const struct example[]){
				{ "--policy /etc/slowpath/policy.yaml --audit",
				  "learn what the policy would deny" },
				{ "--policy /etc/slowpath/policy.yaml", "enforce it" },
				{ 0 },
			},
	};
	int result = parse_command_line(&line, argc, argv);

	if (result)
		return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
	if (!options.policy && !options.audit && !options.off)
		return show_guard(options.json, true);
	return change(&options) ? EXIT_CANNOT_RUN : EXIT_FINE;
}
