/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VIEWS_PAGE_HISTOGRAMS_H
#define VIEWS_PAGE_HISTOGRAMS_H

#include "record/histogram.h"
#include "views/page/page.h"

struct titled_histogram {
	struct text512 title;
	struct text512 remark;		   /* in lower case, without a full stop */
	const struct histogram *histogram; /* not empty */
};

/* Bars with quantiles. All get the same buckets, so that they can be compared by eye. */
void page_histograms(const struct page *page, const struct histogram_shape *shape,
		     const struct titled_histogram *items, size_t count);

#endif
