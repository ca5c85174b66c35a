/* SPDX-License-Identifier: GPL-2.0-only */
/* Picks out what the kernel logged when it gave up on the TSC. record/tsc_rejection.h reads it. */
#ifndef HOST_TSC_LOG_H
#define HOST_TSC_LOG_H

#include <stdbool.h>

/* Starts zeroed. */
struct tsc_log {
	char *complaint; /* the first, which is the cause; the later ones follow from it */
	char *figures;	 /* the lines that give its measurements, separated by newlines */
	int lines;
};

/* Where in a line the kernel says that some clocksource is unstable, or NULL. */
const char *complaint_in(const char *line);

/* Whether a line may hold the measurements behind such a complaint. */
bool has_watchdog_figures(const char *line);

/* Takes any line of the kernel's, with or without a time before it. */
void tsc_log_add(struct tsc_log *log, const char *line);
void tsc_log_release(struct tsc_log *log);

#endif
