/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampled stacks as the input of flame-graph tools, printed when the run ends. */
#ifndef COMMANDS_TRACE_FOLDED_H
#define COMMANDS_TRACE_FOLDED_H

#include "record/record.h"
#include "util/hash_map.h"

struct folded_output {
	struct sink sink;
	struct hash_map lines;
	int64_t left_out;
};

void folded_output_init(struct folded_output *output);
void folded_output_release(struct folded_output *output);

#endif
