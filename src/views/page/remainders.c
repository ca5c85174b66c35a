// SPDX-License-Identifier: GPL-2.0-only
#include "views/page/remainders.h"

void say_rest(const struct page *page, int64_t count, int64_t shown, const char *noun)
{
	if (count > shown)
		page_say(page, TONE_QUIET, "And %s more %s.", show_count(count - shown).text, noun);
}

void say_dropped(const struct page *page, const struct ranking *ranking, const char *names,
		 const char *things)
{
	if (ranking->dropped)
		page_say(
			page, TONE_QUIET,
			"Over %s %s were seen, so the smallest were left out, with %s %s. A count above may be short by up to %s.",
			show_count((int64_t)ranking->limit).text, names,
			show_count(ranking->dropped).text, things, show_count(ranking->error).text);
}
