/* SPDX-License-Identifier: GPL-2.0-only */
/* One recording, on standard output. */
#ifndef COMMANDS_REPORT_REPORT_H
#define COMMANDS_REPORT_REPORT_H

#include "views/digest/digest.h"
#include "views/page/page.h"

void print_report(const struct page *page, const struct digest *digest);

#endif
