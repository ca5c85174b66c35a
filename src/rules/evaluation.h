/* SPDX-License-Identifier: GPL-2.0-only */
/* The engine's side of a hearing: gathers the findings of each rule in turn. */
#ifndef RULES_EVALUATION_H
#define RULES_EVALUATION_H

#include "rules/engine.h"

struct hearing {
	const struct engine *engine;
	const struct end *end;
	const struct terms *terms; /* being heard */
	struct table findings;	   /* of struct finding */
};

void sort_findings(struct hearing *hearing); /* worst first */
void free_findings(struct hearing *hearing);

#endif
