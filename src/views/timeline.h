/* SPDX-License-Identifier: GPL-2.0-only */
/* The subjects' lanes and the losses, over one axis of time. */
#ifndef VIEWS_TIMELINE_H
#define VIEWS_TIMELINE_H

#include "views/digest/digest.h"
#include "views/page/chart.h"
#include "views/page/page.h"

enum scale {
	PER_SECOND,
	SHARE_OF_TIME, /* the amounts are nanoseconds */
	MARKS,	       /* they are events, each drawn as a line */
};

struct lane {
	const char *name;
	enum scale scale;
	enum lane_shape shape;
	const struct series *layers; /* stacked, the first at the bottom */
	size_t layer_count;
	const char *class; /* of a single layer */
	const char *unit;
	/* These may be NULL. The words beside it, from the sum of its amounts; and HTML over it. */
	struct text512 (*detail)(const struct timeline *timeline, double total);
	void (*overlay)(const struct timeline *timeline);
};

struct timeline {
	const struct digest *digest;
	const struct page *page;
	struct axis axis;
	struct grid text;
	/* A subject may set these, which follow the axis. */
	const char *const *legend;
	struct text512 footnote;
};

void print_timeline(const struct page *page, const struct digest *digest);

/* For the subjects. */
void print_lane(struct timeline *timeline, struct lane lane);
double timeline_x(const struct timeline *timeline, int64_t time_ns);

#endif
