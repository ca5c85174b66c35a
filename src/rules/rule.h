/* SPDX-License-Identifier: GPL-2.0-only */
/* A rule watches records go by, then gives findings. It cannot tell a live run from a recording. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "record/types/run.h"
#include "rules/instance.h"

/* Worst first. */
enum result {
	RESULT_FAIL,
	RESULT_UNKNOWN,
	RESULT_PASS,
	RESULT_SKIP,
	RESULTS
};

extern const char *const result_names[RESULTS];

enum result result_of(const struct verdict *verdict);
/* A failure or an unknown that the policy has made a warning. */
bool only_warns(const struct verdict *verdict);

/* Build the reason and remedy with append(), in whole sentences. */
struct finding {
	const struct rule *rule;
	const struct terms *terms;
	enum result result;
	char *subject, *reason, *remedy;
	char *key; /* stands in for the subject in the verdict's key; may be NULL */
	struct json_object *evidence;
	const char *workload; /* the identity of the one that it is about, or NULL */
	int64_t weight;	      /* orders one rule's findings, heaviest first */
	size_t serial;
	bool doubted; /* for lost events */
	bool settled; /* more records could not change it */
};

/* The run being judged. */
struct hearing;

struct rule {
	const char *name;
	const char *help;
	/* Without this signal ("vdso.calls") the engine answers for the rule. */
	const char *signal;
	const char *further_signals; /* whose losses it weighs too, separated by commas */
	bool is_promise;
	bool only_warns; /* unless a policy names it */
	bool on_request; /* judged only if a policy names it */

	/* What a policy may say of it. */
	unsigned int selectors; /* enum selector_keys */
	struct parameter parameters[MAX_PARAMETERS];
	/* Unless this is set, it sees no record of a process or queue that its terms leave out. */
	bool sees_all;

	size_t state_size;
	bool keeps_terms;
	void (*observe)(void *state, const struct record *record);
	void (*judge)(void *state, struct hearing *hearing); /* at least one finding */
	void (*release)(void *state);			     /* may be NULL */
};

/* For a state whose first member is a pointer to the rule's terms, which the engine sets. */
#define TERMS_IN(state_type) .state_size = sizeof(state_type), .keeps_terms = true

extern const struct rule vdso_fallbacks_rule, tune_drift_rule;

extern const struct rule *const rules[];	/* ends with NULL */
extern const struct rule *const verify_rules[]; /* the kernel's promises alone */
extern const struct rule *const doctor_rules[]; /* those that judge state, not activity */

/* The rules that a recording of this kind can answer. It may be none. */
const struct rule *const *rules_for(const struct header *header);

PRINTF(3, 4)
__attribute__((returns_nonnull)) struct finding *
add_finding(struct hearing *hearing, enum result result, const char *subject, ...);

/* For a subject that holds a pid, a NAPI id or anything else that the next run would change. */
PRINTF(2, 3) void key_finding(struct finding *finding, const char *format, ...);

void add_evidence(struct finding *finding, const char *name, struct num value);
void add_evidence_flag(struct finding *finding, const char *name, bool flag);
void add_evidence_text(struct finding *finding, const char *name, const char *text);

/* Make the finding unknown, and say that this many lost events could have changed it. */
void doubt_finding(struct finding *finding, int64_t lost);

/* Say why a selector matched nothing, and what to do. */
void explain_no_process(struct finding *finding, const struct hearing *hearing);
void explain_no_queue(struct finding *finding, const struct selector *selector);

const struct terms *hearing_terms(const struct hearing *hearing);

/* The run's options that narrowed what the rule saw, as they are typed; or "". */
struct name hearing_filter(const struct hearing *hearing);

/* Whether an earlier rule has failed the workload with this identity, at least as severely. */
bool hearing_has_failed(const struct hearing *hearing, const struct rule *rule,
			const char *workload);

/* Whether there are as many findings as the caller has room for. */
bool hearing_is_full(const struct hearing *hearing);

/* See header_signal(). */
const char *hearing_signal(const struct hearing *hearing, const char *signal);

/* Whether a signal went unwatched: also if its probe did not run, or an older one lacked it. */
bool hearing_missed(const struct hearing *hearing, const char *signal);

/* Whether the header says that no source of this signal could be attached. */
bool hearing_lacks(const struct hearing *hearing, const char *signal);

/* How many events a signal may have lost. */
int64_t hearing_lost(const struct hearing *hearing, const char *signal);
/* The same, for one cause. */
int64_t hearing_lost_to(const struct hearing *hearing, const char *signal, const char *cause);

int64_t hearing_duration_ns(const struct hearing *hearing);
int64_t hearing_end_ns(const struct hearing *hearing);

/* Over the whole run, or over a second if it was shorter: three calls in a millisecond are no
 * flood. */
double hearing_rate(const struct hearing *hearing, int64_t count);

#endif
