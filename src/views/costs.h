/* SPDX-License-Identifier: GPL-2.0-only */
/* The results of bench as a table. */
#ifndef VIEWS_COSTS_H
#define VIEWS_COSTS_H

#include "record/record.h"
#include "util/hash_map.h"

struct cost_output {
	struct sink sink;
	struct hash_map rows;
};

void cost_output_init(struct cost_output *output);
void cost_output_release(struct cost_output *output);

#endif
