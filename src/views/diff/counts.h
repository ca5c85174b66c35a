/* SPDX-License-Identifier: GPL-2.0-only */
/* Compare a measure's counts as rates: in all, and for each name. */
#ifndef VIEWS_DIFF_COUNTS_H
#define VIEWS_DIFF_COUNTS_H

#include "views/diff/compare.h"

struct count_comparison {
	const struct measure *measure;
	double least;	     /* a rise of up to this many a second never counts */
	const char *overall; /* the subject of the total of all */
	bool only_if_any;    /* leave the total out if neither run counted anything */
	bool other_scope;    /* the runs watched different things, so compare only names in both */
	/* Add a note to the regression of one name. May be NULL. */
	void (*explain)(struct change *change, const struct count_total *total);
};

void compare_counts(struct comparison *comparison, const struct count_comparison *how);

#endif
