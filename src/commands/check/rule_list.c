// SPDX-License-Identifier: GPL-2.0-only
#include "commands/check/rule_list.h"

#include <stdlib.h>

#include "rules/rule.h"
#include "util/text.h"
#include "views/text.h"

static struct text512 show_argument(enum parameter_kind kind, const struct argument *argument)
{
	int64_t value = argument->number.value;

	if (kind == PARAMETER_NAMES)
		return show_names(argument->names);
	return format_text("%s", kind == PARAMETER_SHARE      ? show_fraction(value).text
				 : kind == PARAMETER_DURATION ? show_duration(value).text
							      : show_count(value).text);
}

static void print_rule(const struct rule *rule)
{
	static const char *const kinds[] = { "NUMBER", "TIME", "SHARE", "[NAME, ...]" };

	printf("  %s\n      %s\n", rule->name, rule->help);
	if (rule->selectors)
		printf("      scope: %s%s%s\n",
		       rule->selectors & BY_PROCESS ? "comm, cgroup, unit, container" : "",
		       rule->selectors == (BY_PROCESS | BY_QUEUE) ? ", " : "",
		       rule->selectors & BY_QUEUE ? "interface, queue" : "");
	for (const struct parameter *parameter = rule->parameters;
	     parameter < rule->parameters + MAX_PARAMETERS && parameter->key; parameter++) {
		printf("      %s: %s  %s", parameter->key, kinds[parameter->kind], parameter->help);
		if (parameter->fallback.known)
			printf(" (default: %s)",
			       show_argument(parameter->kind,
					     &(struct argument){ parameter->fallback })
				       .text);
		puts(parameter->required ? " (required)" : "");
	}
}

static void print_group(const char *title, bool on_request, bool is_promise)
{
	printf("%s:\n", title);
	for (const struct rule *const *rule = rules; *rule; rule++)
		if ((*rule)->on_request == on_request && (*rule)->is_promise == is_promise)
			print_rule(*rule);
	putchar('\n');
}

void print_rule_reference(void)
{
	print_group("Judged unless a policy has \"defaults: off\"", false, false);
	print_group(
		"Judged if a policy names them (tune-drift and guard-in-force: if it has their section)",
		true, false);
	print_group("The kernel's promises, judged unless a policy has \"promises: off\"", false,
		    true);
	puts("Every entry also takes severity: fail (the default), warn or off.\n"
	     "Write a TIME like 50us, 20ms or 1.5s, and a SHARE like 0.8 or 80%.");
}

static void print_entry(const struct policy_entry *entry)
{
	static const char *const severities[] = { "", ", as a warning", ", off" };
	char *line = NULL;

	append(&line, "  %s", entry->rule->name);
	if (selector_keys(&entry->selector))
		append(&line, " for %s", selector_name(&entry->selector).text);
	for (size_t i = 0; i < MAX_PARAMETERS && entry->severity != SEVERITY_OFF; i++) {
		const struct parameter *parameter = &entry->rule->parameters[i];
		const struct argument *argument = &entry->arguments[i];

		if (argument->number.known || argument->names)
			append(&line, ", %s %s", parameter->key,
			       show_argument(parameter->kind, argument).text);
	}
	print_line("%s%s", line, severities[entry->severity]);
	free(line);
}

static void print_tuning(const struct tuning *tuning)
{
	struct selector selector = selector_for(&tuning->processes);
	char *line = NULL;

	selector.interface = tuning->interface;
	selector.queue = tuning->queue;
	append(&line, "  tune %s", selector_name(&selector).text);
	for (enum tunable i = 0; i < TUNABLES; i++)
		if (tuning_value(tuning, i).known)
			append(&line, ", %s %s", tunables[i].key,
			       show_tunable(i, tuning_value(tuning, i).value).text);
	print_line("%s", line);
	free(line);
}

void print_policy(const struct policy *policy)
{
	print_line("%s is valid.", policy->path);
	hash_map_for_each(struct policy_entry, entry, &policy->entries)
		print_entry(entry);
	hash_map_for_each(struct tuning, tuning, &policy->tunings)
		print_tuning(tuning);
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++)
		if (policy->guard.callers[action])
			print_line("  guard: %s", show_permission(&policy->guard, action).text);
	printf("  Other built-in rules are %s, and the kernel's promises are %s.\n",
	       policy->without_defaults ? "off" : "on", policy->without_promises ? "off" : "on");
}
