/* SPDX-License-Identifier: GPL-2.0-only */
/* What check and verify share. */
#ifndef CLI_VERDICTS_H
#define CLI_VERDICTS_H

#include "cli/run.h"
#include "rules/rule.h"

extern const struct option_spec verdict_option_specs[];

void print_rule_help(const struct rule *const *chosen);

/* Run, print the verdicts, and return the exit status. */
enum exit_status run_and_check(const struct run_options *options, const struct rule *const *chosen);

/* The same, with a stage ahead of the rules. */
enum exit_status run_and_check_through(const struct run_options *options,
				       const struct rule *const *chosen, struct stage *stage);

#endif
