/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's verdicts: the worst few in full, and all of them by rule and key. */
#ifndef VIEWS_DIGEST_VERDICTS_H
#define VIEWS_DIGEST_VERDICTS_H

#include "rules/rule.h"
#include "util/hash_map.h"
#include "util/units.h"
#include "views/digest/figures.h"

#define VERDICTS_KEPT 200

/* One rule's worst verdict. */
struct rule_summary {
	struct verdict *worst;
	struct verdict *unknown; /* the first, which a failure must not hide; may be NULL */
	enum result result;
};

/* A failure, with what its evidence says of it. Words that it does not give are empty. */
struct failure {
	struct verdict *verdict;
	char *key;
	char *workload; /* may be NULL */
	struct text64 interface, cause;
	struct num figures[FIGURES];
	double peak_rate;
	bool of_process;
	bool of_rate; /* of fallbacks */
};

struct verdicts {
	struct verdict *kept[VERDICTS_KEPT];
	size_t kept_count;
	int64_t results[RESULTS], warnings;
	struct hash_map summaries; /* by rule */
	struct hash_map failures;
	bool failures_left_out;
	bool has_keys, fails_by_policy;
	bool by_policy_line; /* set it if the runs to be compared have one policy file */
};

void verdicts_add(struct verdicts *verdicts, const struct verdict *verdict);
int64_t verdicts_count(const struct verdicts *verdicts);
const struct rule_summary *summary_of(const struct verdicts *verdicts, const struct verdict *like);
/* The same rule's failure with the same key in another run, or NULL. */
const struct failure *failure_like(const struct verdicts *verdicts, const struct failure *failure);
void verdicts_release(struct verdicts *verdicts);

#endif
