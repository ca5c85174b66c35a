// SPDX-License-Identifier: GPL-2.0-only
#include "host/tsc_log.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define MAX_LINES 6
#define MAX_LINE_BYTES 255

const char *complaint_in(const char *line)
{
	const char *text = strstr(line, "Marking ");

	/* "timekeeping watchdog on CPU1: hpet read-back delay of 9ns, attempt 4, marking unstable"
	 */
	if (!text && strstr(line, "read-back delay") && strstr(line, ", marking ")) {
		text = strstr(line, "watchdog on CPU");
		text = text ? strstr(text, ": ") : NULL;
		text = text ? text + strlen(": ") : line;
	}
	return text && strstr(text, " unstable") ? text : NULL;
}

/* Some kernels do not say which clocksource was slow to read, but on x86 they check no other. */
static bool is_about_tsc(const char *complaint)
{
	return strcasestr(complaint, "tsc") || strstr(complaint, ", marking unstable");
}

/* This one line comes before its complaint. */
static const char *warp_in(const char *line)
{
	return strstr(line, " cycles TSC warp between CPUs") ? strstr(line, "Measured ") : NULL;
}

static const char *figures_in(const char *line)
{
	static const char *const marks[] = {
		"' wd_nsec: ",
		"' cs_nsec: ",
		"' wd_now: ",
		"' cs_now: ",
		"' skewed ",
		" ahead of CPU ",
		" behind CPU ",
		/* Since the watchdog was rewritten, in Linux 7. */
		" interval: ",
		" (cycles)",
	};
	const char *text = strstr(line, "clocksource: ");

	for (size_t i = 0; text && i < ARRAY_SIZE(marks); i++)
		if (strstr(text, marks[i]))
			return text + strlen("clocksource: ");
	return NULL;
}

bool has_watchdog_figures(const char *line)
{
	return warp_in(line) || figures_in(line);
}

/* Without the kernel's padding, or a colon that leads to the next line. */
static struct text512 tidied(const char *text)
{
	struct text512 line = { "" };
	size_t length = 0;

	for (; *text && !strchr("\r\n", *text) && length < MAX_LINE_BYTES; text++)
		if (*text != ' ' || (length && line.text[length - 1] != ' '))
			line.text[length++] = *text;
	if (length && line.text[length - 1] == ':')
		line.text[length - 1] = '\0';
	return line;
}

void tsc_log_add(struct tsc_log *log, const char *line)
{
	const char *complaint = complaint_in(line);
	const char *figures = log->complaint ? figures_in(line) : warp_in(line);

	if (complaint && !log->complaint) {
		if (is_about_tsc(complaint))
			log->complaint = xstrdup(tidied(complaint).text);
	} else if (complaint && strstr(complaint, "Marking clocksource ")) {
		/* The figures that follow belong to another check. */
		log->lines = MAX_LINES;
	} else if (figures && log->lines < MAX_LINES) {
		append(&log->figures, "%s%s", log->lines ? "\n" : "", tidied(figures).text);
		log->lines++;
	}
}

void tsc_log_release(struct tsc_log *log)
{
	free(log->complaint);
	free(log->figures);
}
