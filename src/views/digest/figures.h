/* SPDX-License-Identifier: GPL-2.0-only */
/* The members of a verdict's evidence that say how bad a failure is. More is always worse. */
#ifndef VIEWS_DIGEST_FIGURES_H
#define VIEWS_DIGEST_FIGURES_H

#include "record/types/run.h"

enum figure_kind {
	FIGURE_DURATION, /* in nanoseconds, of either sign */
	FIGURE_AMOUNT,	 /* of things that do not pile up as a run goes on */
	FIGURE_EVENTS,	 /* of things that do, so their rate is what counts */
	FIGURE_TIME,	 /* nanoseconds of the run */
	FIGURE_CALL_RATE,
	FIGURE_PPM, /* a share */
	FIGURE_PPB, /* a clock's rate, of either sign */
};

struct figure {
	const char *evidence, *title;
	enum figure_kind kind;
	const char *signal;  /* whose lost events could have changed it; may be NULL */
	const char *measure; /* or the one that counts the same events, and knows those unseen */
};

#define FIGURES 20

extern const struct figure figures[FIGURES];

/* Add a verdict's figures to those of others with the same key, if there were any. */
void figures_add(struct num values[FIGURES], const struct verdict *verdict);

#endif
