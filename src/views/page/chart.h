/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows of a chart that share one horizontal axis. Plots are PLOT_WIDTH by PLOT_HEIGHT. */
#ifndef VIEWS_PAGE_CHART_H
#define VIEWS_PAGE_CHART_H

#include "util/base.h"

#define PLOT_WIDTH 1000.0
#define PLOT_HEIGHT 100.0

struct axis {
	double length, step; /* in the caller's unit */
};

enum lane_shape {
	LANE_TALL,
	LANE_LOW,
	LANE_JOINED, /* low, and part of the lane above */
};

/* Write the lane's name and open its plot, with a rule at each step. */
void open_lane(const struct axis *axis, enum lane_shape shape, const char *name,
	       const char *detail);
/* Between these two, HTML can be laid over the plot. */
void close_plot(void);
void close_lane(void);

void print_axis(const struct axis *axis, char *(*label)(double position));

/*
 * Append a bar of a line of text: a space for 0, the fullest for 1, and at least a sliver between.
 */
void append_spark(char **line, double height);

#endif
