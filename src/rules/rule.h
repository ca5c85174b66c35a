/* SPDX-License-Identifier: GPL-2.0-only */
/* A rule watches records go by, then gives findings. It cannot tell a live run from a recording. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "record/listed_probes.h"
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
	const struct rule_instance *instance;
	enum result result;
	enum severity severity; /* its entry's, unless the rule knows better */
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
struct evaluation;

struct rule {
	const char *name;
	const char *help;
	/* Without this signal ("vdso.calls") the engine answers for the rule. */
	const char *signal;
	const char *further_signals;	    /* whose losses it weighs too, separated by commas */
	const struct record_type *rests_on; /* if older recordings have the signal, but not this */
	bool is_promise;
	bool only_warns; /* unless a policy names it */
	bool on_request; /* judged only if a policy names it */

	/* What a policy may say of it. */
	unsigned int selectors; /* enum selector_keys */
	struct parameter parameters[MAX_PARAMETERS];
	/*
	 * Unless this is set, it sees no record of a process or queue that its instance leaves out.
	 */
	bool sees_all;

	size_t state_size;
	bool keeps_instance;
	void (*observe)(void *state, const struct record *record);
	void (*evaluate)(
		void *state,
		struct evaluation *evaluation); /* at least one finding, if it has a subject */
	void (*release)(void *state);		/* may be NULL */
};

/* For a state whose first member is a pointer to the rule's instance, which the engine sets. */
#define INSTANCE_IN(state_type) .state_size = sizeof(state_type), .keeps_instance = true

extern const struct rule vdso_fallbacks_rule, tune_drift_rule, guard_in_force_rule;

extern const struct rule *const rules[];	/* ends with NULL */
extern const struct rule *const verify_rules[]; /* the kernel's promises alone */
extern const struct rule *const doctor_rules[]; /* those that judge state, not activity */

/* The rules that a recording of this kind can answer. It may be none. */
const struct rule *const *rules_for(const struct header *header);

PRINTF(3, 4)
__attribute__((returns_nonnull)) struct finding *
add_finding(struct evaluation *evaluation, enum result result, const char *subject, ...);

/* For a subject that holds a pid, a NAPI id or anything else that the next run would change. */
PRINTF(2, 3) void key_finding(struct finding *finding, const char *format, ...);

void add_evidence(struct finding *finding, const char *name, struct num value);
void add_evidence_flag(struct finding *finding, const char *name, bool flag);
void add_evidence_text(struct finding *finding, const char *name, const char *text);

/* Make the finding unknown, and say that this many lost events could have changed it. */
void doubt_finding(struct finding *finding, int64_t lost);

/* The same for records that a scope may cover, but which have no cgroup to tell by. */
void doubt_unplaced(struct finding *finding, int64_t records);

/* Say why a selector matched nothing, and what to do. */
void explain_no_process(struct finding *finding, const struct evaluation *evaluation);
void explain_no_queue(struct finding *finding, const struct selector *selector);

const struct rule_instance *evaluation_instance(const struct evaluation *evaluation);

/* The run's options that narrowed what the rule saw, as they are typed; or "". */
struct text512 evaluation_filter(const struct evaluation *evaluation);

/* Whether an earlier rule has failed the workload with this identity, at least as severely. */
bool evaluation_has_failed(const struct evaluation *evaluation, const struct rule *rule,
			   const char *workload);

/* Whether there are as many findings as the caller has room for. */
bool evaluation_is_full(const struct evaluation *evaluation);

/* See header_signal(). */
const char *evaluation_signal(const struct evaluation *evaluation, const char *signal);

/* Whether a signal went unwatched: also if its probe did not run, or an older one lacked it. */
bool evaluation_missed(const struct evaluation *evaluation, const char *signal);

/* Whether the header says that no source of this signal could be attached. */
bool evaluation_lacks(const struct evaluation *evaluation, const char *signal);

/* How many events a signal may have lost. */
int64_t evaluation_lost(const struct evaluation *evaluation, const char *signal);
/* The same, for one cause. */
int64_t evaluation_lost_to(const struct evaluation *evaluation, const char *signal,
			   const char *cause);

int64_t evaluation_duration_ns(const struct evaluation *evaluation);
int64_t evaluation_end_ns(const struct evaluation *evaluation);

/*
 * Over the whole run, or over a second if it was shorter: three calls in a millisecond are no
 * flood.
 */
double evaluation_rate(const struct evaluation *evaluation, int64_t count);

#endif
