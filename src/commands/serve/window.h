/* SPDX-License-Identifier: GPL-2.0-only */
/* Each rule's verdict on the sliding window, and how it changes. */
#ifndef COMMANDS_SERVE_WINDOW_H
#define COMMANDS_SERVE_WINDOW_H

#include "commands/serve/history.h"
#include "policy/load.h"
#include "rules/rule.h"

/* A rule's worst result. A policy can apply one rule at both severities. */
struct rule_status {
	char *rule;
	const char *severity;
	enum result result;
	int64_t failures;   /* times that one of its keys began to fail */
	int64_t evaluation; /* the latest that it was in */
};

struct window {
	struct history history;
	struct policy *policy; /* may be NULL */
	const char *probes;    /* as for engine_init() */
	struct hash_map statuses, open_verdicts;
	struct packed verdicts; /* the latest evaluation's, worst first */
	int64_t evaluations;
};

/* Returns the name of a rule that has just begun to fail, good until the next call; or NULL. */
const char *window_evaluate(struct window *window);

/* The window as a recording, with its verdicts. */
int window_replay(const struct window *window, struct sink *sink);

/* As JSON Lines. */
void window_print_verdicts(const struct window *window, FILE *out);

void window_release(struct window *window);

#endif
