// SPDX-License-Identifier: GPL-2.0-only
#include "rules/napi/tune_command.h"

#include <inttypes.h>
#include <string.h>

#include "util/text.h"

/* A device's name is other people's text, and this is for pasting into a root shell. */
static void append_shell_word(char **command, const char *word)
{
	if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz"
					"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.@-")]) {
		append(command, "%s", word);
		return;
	}
	append(command, "'");
	for (size_t length; *word; word += length + !!word[length]) {
		length = strcspn(word, "'");
		append(command, "%.*s%s", (int)length, word, word[length] ? "'\\''" : "");
	}
	append(command, "'");
}

void append_tune_command(char **remedy, const struct queue *queue, const struct process *process)
{
	append(remedy, "slowpath tune --interface ");
	append_shell_word(remedy, format_text("%.64s", queue->interface).text);
	if (queue->queue.known)
		append(remedy, " --queue %" PRId64, queue->queue.value);
	if (process && process->pid.known)
		append(remedy, " --pid %" PRId64, process->pid.value);
}

void append_tunable(char **remedy, enum tunable tunable, int64_t value)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	append(remedy, " --%s ", tunables[tunable].name);
	if (tunables[tunable].kind != TUNABLE_DURATION) {
		append(remedy, "%" PRId64, value);
		return;
	}
	for (; unit < ARRAY_SIZE(units) - 1 && value % 1000 == 0; unit++)
		value /= 1000;
	append(remedy, "%" PRId64 "%s", value, units[unit]);
}
