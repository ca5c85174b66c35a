/* SPDX-License-Identifier: GPL-2.0-only */
/* Verdicts in the forms that CI systems read. Each rule and subject is one test. */
#ifndef VIEWS_CI_H
#define VIEWS_CI_H

#include "record/types/run.h"
#include "util/hash_map.h"

/* Both forms state their totals first, so nothing is printed before the end. */
struct ci_output {
	struct sink sink;
	struct header *header;
	int64_t duration_ns;
	struct hash_map verdicts;
	void (*print)(const struct ci_output *output);
};

void junit_output_init(struct ci_output *output);
void tap_output_init(struct ci_output *output);

/* Nothing is printed before this, since an error can come after the verdicts. error may be NULL. */
int ci_output_finish(struct ci_output *output, const char *error);
void ci_output_release(struct ci_output *output);

#endif
