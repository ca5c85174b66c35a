/* SPDX-License-Identifier: GPL-2.0-only */
/* For what only HTML can show. */
#ifndef VIEWS_PAGE_HTML_H
#define VIEWS_PAGE_HTML_H

#include "views/page/page.h"

extern const char *const tone_classes[];
extern const char html_style[];

/* <TAG class="CLASS">text</TAG>, with the text made inert. The class may be NULL. */
PRINTF(3, 4) void html_element(const char *tag, const char *class, const char *format, ...);

/* Names the colours of a bar's parts; the list ends with NULL. */
void html_legend(const char *const *names);

#endif
