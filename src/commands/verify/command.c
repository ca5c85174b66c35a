// SPDX-License-Identifier: GPL-2.0-only
#include "commands/verify/verify.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/verdicts.h"
#include "commands/commands.h"
#include "util/units.h"

/* How the second process is told what it is: this, a descriptor, and 0 or 1 for --disruptive. */
#define TRIALS_ARGUMENT "trials-into"

static const struct option_spec own_specs[] = {
	{ "disruptive", 0, NULL, "also switch the host's clocksource, and then back", parse_flag,
	  0 },
	{ 0 },
};

static void more_help(void)
{
	print_rule_help(verify_rules);
}

static enum exit_status verify(struct run_options options, bool disruptive)
{
	struct trial_feed feed;
	enum exit_status status;
	char fd[16];
	char *argv[] = { "/proc/self/exe",	 "verify", TRIALS_ARGUMENT, fd,
			 disruptive ? "1" : "0", NULL };

	if (trial_feed_init(&feed))
		return EXIT_CANNOT_RUN;
	snprintf(fd, sizeof(fd), "%d", feed.fd);
	options.session.command = argv;
	status = run_and_check_through(&options, verify_rules, &feed.stage);
	close(feed.fd);
	return status;
}

int command_verify(int argc, char **argv)
{
	struct run_options options = { 0 };
	bool disruptive = false;
	struct command_line line = {
		.name = "verify",
		.usage = "[OPTIONS]",
		.about =
			"Test each of the kernel's promises with built-in workloads, in private namespaces, and\n"
			"give verdicts. Takes a few seconds, and changes nothing on the host without --disruptive.",
		.groups =
			(const struct option_group[]){
				{ own_specs, &disruptive },
				{ attach_option_specs, &options },
				{ verdict_option_specs, &options },
				{ output_option_specs, &options },
				{ 0 },
			},
		.more_help = more_help,
		.examples =
			(const struct example[]){
				{ "--disruptive -o kernel.jsonl",
				  "test a kernel on a spare host, and save the results" },
				{ 0 },
			},
	};
	int64_t fd;
	int result;

	if (argc == 4 && same_text(argv[1], TRIALS_ARGUMENT) &&
	    !parse_integer(argv[2], 0, INT32_MAX, &fd))
		return run_trials((int)fd, same_text(argv[3], "1"));
	result = parse_run_options(&line, &options, argc, argv);
	if (!result)
		return verify(options, disruptive);
	return result < 0 ? EXIT_CANNOT_RUN : EXIT_FINE;
}
