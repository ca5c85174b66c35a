/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a rate rose by more than chance and lost events can explain. */
#ifndef VIEWS_DIFF_RATES_H
#define VIEWS_DIFF_RATES_H

#include "views/diff/compare.h"

/* How many standard deviations a change must exceed. */
#define SIGMAS 3

struct counted {
	double count, seconds;
	double unseen;	 /* the true count may be higher by this much */
	double variance; /* of the count, as far as its intervals show it */
};

/* Such a command may do a fixed amount of work, whose rate then tells only how fast it ran. */
bool same_command_finished(const struct digest *old, const struct digest *new);

/* Fill in a change's figures, limit and outcome. A rise under `least` a second never counts. */
void compare_rates(const struct comparison *comparison, struct change *change, struct counted old,
		   struct counted new, double least);

#endif
