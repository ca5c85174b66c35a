// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "cli/verdicts.h"
#include "commands/check/rule_list.h"
#include "commands/commands.h"
#include "policy/load.h"

#define DEFAULT_DURATION_NS (10 * NSEC_PER_SEC)
#define AT(member) offsetof(struct check_options, member)

struct check_options {
	struct run_options run;
	const char *policy;
	bool validate, list_rules;
};

static const struct option_spec own_specs[] = {
	{ "input", 0, "FILE", "judge a recording instead (- is standard input)", parse_text,
	  AT(run.input) },
	{ "policy", 0, "FILE", "scopes, thresholds and further rules, in YAML", parse_text,
	  AT(policy) },
	{ "validate", 0, NULL, "only read the policy and say what it means; needs no root",
	  parse_flag, AT(validate) },
	{ "list-rules", 0, NULL, "list the rules, with the policy keys of each", parse_flag,
	  AT(list_rules) },
	{ 0 },
};

static void more_help(void)
{
	print_probe_help();
	print_rule_help(rules);
}

static int validate_options(struct check_options *options, const struct command_line *line)
{
	bool named = line->operand_count && options->validate && !options->policy;

	if (named)
		options->policy = line->operands[0];
	else if (line->operand_count)
		return fail(
			EINVAL,
			"unexpected argument \"%s\"; put -- before a command to run, or see slowpath check --help",
			line->operands[0]);
	if (options->validate && !options->policy)
		return fail(EINVAL, "--validate needs a file; add --policy FILE");
	if (same_text(options->policy, "-") && same_text(options->run.input, "-"))
		return fail(EINVAL, "--policy and --input cannot both be standard input");
	if (options->policy && options->run.output &&
	    same_file(options->policy, options->run.output))
		return fail(EINVAL, "-o would overwrite the policy; name another file");
	return 0;
}

static enum exit_status check(struct check_options *options)
{
	struct run_options *run = &options->run;
	enum exit_status status = EXIT_FINE;
	struct policy *policy = NULL;
	char *needed = NULL;

	if (options->policy && !(policy = policy_load(options->policy)))
		return EXIT_CANNOT_RUN;
	run->policy = policy;
	if (policy && !run->probes && !run->input)
		run->session.scope.probes = needed = policy_probes(policy);
	if (!run->session.duration_ns && !run->session.command)
		run->session.duration_ns = DEFAULT_DURATION_NS;
	if (options->list_rules)
		print_rule_reference();
	else if (options->validate)
		print_policy(policy);
	else
		status = run_and_check(run, NULL);
	free(needed);
	policy_free(policy);
	return status;
}

int command_check(int argc, char **argv)
{
	struct check_options options = { 0 };
	struct command_line line = {
		.name = "check",
		.usage = "[OPTIONS] [-- COMMAND...]",
		.about =
			"Give verdicts on this host, or on a recording. Watches for 10 seconds, or for --duration, or\n"
			"until COMMAND and all that it starts have ended.",
		.groups =
			(const struct option_group[]){
				{ own_specs, &options },
				{ scope_option_specs, &options.run },
				{ attach_option_specs, &options.run },
				{ verdict_option_specs, &options.run },
				{ output_option_specs, &options.run },
				{ 0 },
			},
		.more_help = more_help,
		.examples =
			(const struct example[]){
				{ "", "judge this host for 10 seconds" },
				{ "--policy deploy.yaml --format junit -- ./load-test",
				  "gate a deploy" },
				{ "--policy deploy.yaml --input run.jsonl.zst",
				  "judge a recording" },
				{ 0 },
			},
		.takes_command = true,
		.max_operands = 1,
	};
	int result = parse_run_options(&line, &options.run, argc, argv);
	enum exit_status status = result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;

	if (!result)
		status = validate_options(&options, &line) ? EXIT_CANNOT_RUN : check(&options);
	free_run_options(&options.run);
	return status;
}
