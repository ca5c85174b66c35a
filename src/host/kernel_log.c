// SPDX-License-Identifier: GPL-2.0-only
#include "host/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <syslog.h>
#include <unistd.h>

#include "host/tree.h"

#define SYSLOG_ACTION_READ_ALL 3
#define SYSLOG_ACTION_SIZE_BUFFER 10

/* What user space writes to the log never has the kernel's facility. */
static bool is_from_kernel(const char *priority)
{
	return !LOG_FAC(strtol(priority, NULL, 10));
}

int clocksource_log_open(void)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		lseek(fd, 0, SEEK_END);
	return fd;
}

bool clocksource_log_readable(void)
{
	int fd = clocksource_log_open();

	return fd >= 0 && !close(fd);
}

static bool parse_log_record(char *record, struct clocksource_message *message)
{
	static const char switched[] = "clocksource: Switched to clocksource ";
	char *text = strchr(record, ';');
	const char *complaint;
	size_t length;

	if (!text || !is_from_kernel(record))
		return false;
	length = strcspn(++text, "\n");
	text[length - (length && text[length - 1] == ':')] = '\0';
	complaint = complaint_in(text);
	if (!strncmp(text, switched, strlen(switched))) {
		message->kind = LOG_SWITCHED;
		text += strlen(switched);
	} else if (complaint) {
		message->kind = LOG_UNSTABLE;
		text += complaint - text;
	} else if (has_watchdog_figures(text)) {
		message->kind = LOG_FIGURES;
	} else {
		return false;
	}
	snprintf(message->text, sizeof(message->text), "%s", text);
	return true;
}

bool clocksource_log_next(int fd, struct clocksource_message *message)
{
	char record[8192];

	while (fd >= 0) {
		ssize_t length = read(fd, record, sizeof(record) - 1);

		/* The next read gives the oldest line that is left. */
		if (length < 0 && errno == EPIPE) {
			*message = (struct clocksource_message){ LOG_WRAPPED };
			return true;
		}
		if (length <= 0)
			break;
		record[length] = '\0';
		if (parse_log_record(record, message))
			return true;
	}
	return false;
}

static void add_lines(struct tsc_log *found, FILE *log)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, log) > 0)
		if (*line != '<' || is_from_kernel(line + 1))
			tsc_log_add(found, line);
	free(line);
}

/* One call, where /dev/kmsg would take one a line. */
bool search_tsc_log(const char *root, struct tsc_log *found)
{
	/* Each line gains a prefix as it is read. */
	int size = tree_is_live(root) ? 2 * klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0) : 0;
	char *text = xalloc(size > 0 ? size : 0);
	int length = size > 0 ? klogctl(SYSLOG_ACTION_READ_ALL, text, size) : -1;
	FILE *log = length > 0 ? fmemopen(text, length, "r") : NULL;
	bool readable;

	if (!tree_is_live(root))
		log = tree_open(root, "/var/log/dmesg");
	readable = log || !length;
	if (log) {
		add_lines(found, log);
		fclose(log);
	}
	free(text);
	return readable;
}
