/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as lines of text while they happen, then a summary. */
#ifndef COMMANDS_TRACE_EVENTS_H
#define COMMANDS_TRACE_EVENTS_H

#include "record/record.h"
#include "util/hash_map.h"

struct event_output {
	struct sink sink;
	struct hash_map totals; /* by record_key() */
	struct hash_map counts; /* by record type */
};

void event_output_init(struct event_output *output);
void event_output_release(struct event_output *output);

#endif
