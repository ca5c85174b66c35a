/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines below a table that say what it leaves out. Each prints nothing if that is nothing. */
#ifndef VIEWS_PAGE_REMAINDERS_H
#define VIEWS_PAGE_REMAINDERS_H

#include "util/ranking.h"
#include "views/page/page.h"

void say_rest(const struct page *page, int64_t count, int64_t shown, const char *noun);
/* names are what the ranking has a row for, and things what their weights count. */
void say_dropped(const struct page *page, const struct ranking *ranking, const char *names,
		 const char *things);

#endif
