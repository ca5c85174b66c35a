/* SPDX-License-Identifier: GPL-2.0-only */
/* Verdicts as text, and their count by result. */
#ifndef VIEWS_VERDICTS_H
#define VIEWS_VERDICTS_H

#include "rules/rule.h"
#include "util/hash_map.h"

struct verdict_output {
	struct sink sink;
	struct header *header; /* held back, so that a file that proves bad prints nothing */
	struct hash_map skips, rules;
	int64_t results[RESULTS], warnings;
};

void verdict_output_init(struct verdict_output *output);
void verdict_output_release(struct verdict_output *output);

/* Its subject, with its filter and the policy's line if it has them. */
struct text512 verdict_subject(const struct verdict *verdict);

#endif
