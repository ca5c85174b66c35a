/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel log says of clocksources. */
#ifndef HOST_KERNEL_LOG_H
#define HOST_KERNEL_LOG_H

#include <stdbool.h>

#include "host/tsc_log.h"

struct clocksource_message {
	enum {
		LOG_SWITCHED, /* text is the new clocksource */
		LOG_UNSTABLE, /* text is the kernel's complaint */
		LOG_FIGURES,  /* text is a line of the measurements behind one */
		LOG_WRAPPED,  /* lines were overwritten before they were read */
	} kind;
	char text[256];
};

/* The kernel log from now on, as a non-blocking descriptor; negative without CAP_SYSLOG. */
int clocksource_log_open(void);
bool clocksource_log_readable(void);
bool clocksource_log_next(int fd, struct clocksource_message *message);

/* Why the TSC was rejected, if it was. Returns whether the log could be read. */
bool search_tsc_log(const char *root, struct tsc_log *found);

#endif
