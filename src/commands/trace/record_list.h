/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_TRACE_RECORD_LIST_H
#define COMMANDS_TRACE_RECORD_LIST_H

/* The record table as Markdown, for the manual. */
void print_record_reference(void);

#endif
