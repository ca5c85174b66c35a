// SPDX-License-Identifier: GPL-2.0-only
#include "complete.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "commands/commands.h"
#include "host/cgroups.h"
#include "host/tree.h"
#include "probes/probe.h"
#include "util/text.h"

/* The words after the command's name, kept here because show_help() takes no context. */
static char **typed;
static int cursor;

static bool is_printable(const char *text)
{
	uint32_t code_point;

	for (int length; *text; text += length)
		if (!(length = utf8_decode(text, &code_point)) || is_control(code_point))
			return false;
	return true;
}

/* A name that a terminal would act on cannot be put on a command line, so it is left out. */
static void offer(const char *word, const char *description)
{
	if (!*word || !is_printable(word))
		return;
	printf("%s\t", word);
	print_inert(stdout, description);
	putchar('\n');
}

static void offer_choices(const char *choices)
{
	char *copy = xstrdup(choices), *rest = copy;

	for (char *word; (word = strsep(&rest, " "));)
		offer(word, "");
	free(copy);
}

static void offer_interface(void *context, const char *name)
{
	char *index = tree_text("", "/sys/class/net/%s/ifindex", name);

	/* bonding_masters is in the same directory. */
	if (index)
		offer(name, "");
	free(index);
}

static void offer_process(void *by_pid, const char *pid)
{
	char *comm = isdigit((unsigned char)*pid) ? tree_text("", "/proc/%s/comm", pid) : NULL;

	if (comm && *(bool *)by_pid)
		offer(pid, comm);
	else if (comm)
		offer(comm, "");
	free(comm);
}

static void offer_cgroup(void *parent, const char *name)
{
	char *directory = xasprintf("%s/", name);
	FILE *events = tree_open(parent, "/%s/cgroup.events", name);

	if (events) {
		offer(directory, "");
		fclose(events);
	}
	free(directory);
}

static void offer_cgroups(const char *value, size_t parent_length)
{
	char *given = must_have(strndup(value, parent_length)), *path = cgroup_normal_path(given);
	char *hybrid = xasprintf("/sys/fs/cgroup/unified%s", path);
	char *parent = xasprintf("/sys/fs/cgroup%s", path);

	if (tree_list("", hybrid, offer_cgroup, hybrid))
		tree_list("", parent, offer_cgroup, parent);
	free(parent);
	free(hybrid);
	free(path);
	free(given);
}

static size_t length_through_last(const char *text, char separator)
{
	const char *last = strrchr(text, separator);

	return last ? last + 1 - text : 0;
}

static size_t count_characters(const char *text, size_t bytes)
{
	size_t count = 0;

	for (size_t i = 0; i < bytes; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

static void complete_value(const struct option_spec *spec, const char *value)
{
	bool by_pid = same_text(spec->name, "pid"), cgroup = same_text(spec->name, "cgroup");
	size_t kept = cgroup || same_text(spec->argument, "LIST")
			      ? length_through_last(value, cgroup ? '/' : ',')
			      : 0;

	printf("%s %zu\n",
	       same_text(spec->argument, "FILE")  ? "files"
	       : same_text(spec->argument, "DIR") ? "directories"
						  : "words",
	       count_characters(typed[cursor], value - typed[cursor] + kept));
	if (spec->choices)
		offer_choices(spec->choices);
	else if (cgroup)
		offer_cgroups(value, kept);
	else if (by_pid || same_text(spec->name, "comm"))
		tree_list("", "/proc", offer_process, &by_pid);
	else if (same_text(spec->name, "interface"))
		tree_list("", "/sys/class/net", offer_interface, NULL);
	else if (same_text(spec->name, "probe"))
		for (const struct probe *const *probe = probes; *probe; probe++)
			offer((*probe)->name, (*probe)->help);
}

/* The option that a word such as "-o", "--output" or "--output=x" names, if it takes a value. */
static const struct option_spec *option_with_value(const struct command_line *line,
						   const char *word)
{
	for (const struct option_spec *spec = NULL; (spec = next_option(line, spec));) {
		size_t length = strlen(spec->name);

		if (!spec->argument || word[0] != '-')
			continue;
		if (word[1] == '-' ? strcspn(word + 2, "=") == length &&
					     !strncmp(word + 2, spec->name, length)
				   : word[1] && word[1] == spec->letter && !word[2])
			return spec;
	}
	return NULL;
}

static void complete_option(const struct command_line *line)
{
	puts("words 0");
	for (const struct option_spec *spec = NULL; (spec = next_option(line, spec));)
		printf("--%s\t%s\n", spec->name, spec->help);
}

static void complete_arguments(const struct command_line *line)
{
	const struct option_spec *waiting = NULL;
	const char *word = typed[cursor];
	bool options_ended = false;
	size_t operands = 0;

	for (int i = 0; i < cursor; i++) {
		if (waiting) {
			waiting = NULL;
		} else if (options_ended || typed[i][0] != '-' || !typed[i][1]) {
			operands++;
		} else if (!same_text(typed[i], "--")) {
			waiting = strchr(typed[i], '=') ? NULL : option_with_value(line, typed[i]);
		} else if (line->takes_command) {
			printf("command %d\n", i + 2);
			return;
		} else {
			options_ended = true;
		}
	}
	if (waiting)
		complete_value(waiting, word);
	else if (!options_ended && strchr(word, '=') && option_with_value(line, word))
		complete_value(option_with_value(line, word), strchr(word, '=') + 1);
	else if (operands < line->max_operands && (options_ended || *word != '-'))
		puts("files 0");
	else
		complete_option(line);
}

void print_completions(int count, char **words)
{
	const struct subcommand *command = find_subcommand(words[0]);

	if (count > 1 && command) {
		typed = words + 1;
		cursor = count - 2;
		show_help = complete_arguments;
		run_for_help(command);
		return;
	}
	puts("words 0");
	if (count == 1 && *words[0] == '-')
		offer_choices("--help --version");
	else if (count == 1 || (count == 2 && same_text(words[0], "help")))
		for (command = subcommands; command->name; command++)
			offer(command->name, command->help);
}
