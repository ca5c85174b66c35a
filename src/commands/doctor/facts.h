/* SPDX-License-Identifier: GPL-2.0-only */
/* doctor's text: a host's state by topic, then the verdicts. */
#ifndef COMMANDS_DOCTOR_FACTS_H
#define COMMANDS_DOCTOR_FACTS_H

#include "util/hash_map.h"
#include "views/verdicts.h"

struct fact_output {
	struct sink sink;
	struct verdict_output verdicts;
	struct header *header; /* NULL again once the facts are printed */
	struct hash_map topics, tables;
};

void fact_output_init(struct fact_output *output);
void fact_output_release(struct fact_output *output);

#endif
