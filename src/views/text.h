/* SPDX-License-Identifier: GPL-2.0-only */
/* Pieces of text output that several commands share. All of it goes to stdout, inert. */
#ifndef VIEWS_TEXT_H
#define VIEWS_TEXT_H

#include "record/types/run.h"

PRINTF(1, 2) void print_line(const char *format, ...);

/* The record's own description, from the heap; NULL if it has none. */
char *describe_record(const struct record *record);

/* The kernel and how each probe attached; with limits, also what each cannot see. */
void print_header(const struct header *header, bool limits);
void print_limits(const struct header *header);

/* How long the run took and what it lost, and how its command ended. */
void print_end(const struct end *end);

#endif
