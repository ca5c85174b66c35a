/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a report below its verdicts. Each prints nothing if it has nothing to show. */
#ifndef COMMANDS_REPORT_SECTIONS_H
#define COMMANDS_REPORT_SECTIONS_H

#include "views/digest/digest.h"
#include "views/page/page.h"

void print_subjects(const struct page *page, const struct digest *digest);
void print_notes(const struct page *page, const struct digest *digest);
void print_costs(const struct page *page, const struct digest *digest);

#endif
