/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trials run in a second slowpath process, as the command of an ordinary run, so that the
 * probes watch them too. They write their records to a file that joins the run at its end.
 */
#ifndef COMMANDS_VERIFY_VERIFY_H
#define COMMANDS_VERIFY_VERIFY_H

#include "record/record.h"

/* In the second process. Returns an exit status. */
int run_trials(int fd, bool disruptive);

struct trial_feed {
	struct stage stage;
	int fd;
};

/* Opens the file, as a descriptor that children inherit. */
int trial_feed_init(struct trial_feed *feed);

#endif
