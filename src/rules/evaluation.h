/* SPDX-License-Identifier: GPL-2.0-only */
/* The engine's side of an evaluation: gathers the findings of each rule in turn. */
#ifndef RULES_EVALUATION_H
#define RULES_EVALUATION_H

#include "rules/engine.h"

struct evaluation {
	const struct engine *engine;
	const struct end *end;
	const struct rule_instance *instance; /* being evaluated */
	struct hash_map findings;	      /* of struct finding */
};

void sort_findings(struct evaluation *evaluation); /* worst first */
void free_findings(struct evaluation *evaluation);

#endif
