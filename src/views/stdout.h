/* SPDX-License-Identifier: GPL-2.0-only */
/* Standard output as the end of a sink. */
#ifndef VIEWS_STDOUT_H
#define VIEWS_STDOUT_H

#include "record/record.h"

/*
 * Call before anything is opened or printed. Keeps other files from taking the number of a closed
 * stream, and a full pipe from making slowpath deaf to signals.
 */
void prepare_standard_streams(void);

/* A sink's flush(). A reader that has gone, as with `| head`, gives -EPIPE and no message. */
int flush_stdout(struct sink *sink);

/* Every record as a line of JSON. */
extern struct sink json_output;

/* An SGR sequence such as "1;31" on a terminal that wants colour, else nothing. */
void set_colour(const char *code);

#endif
