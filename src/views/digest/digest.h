/* SPDX-License-Identifier: GPL-2.0-only */
/* All that report and diff need of a recording, gathered in one pass and in bounded memory. */
#ifndef VIEWS_DIGEST_DIGEST_H
#define VIEWS_DIGEST_DIGEST_H

#include "record/types/bench.h"
#include "rules/policy.h"
#include "views/clock/history.h"
#include "views/digest/counts.h"
#include "views/digest/verdicts.h"
#include "views/subject.h"

/* Commands whose recordings hold the same things share one. header_kind() has the command. */
enum recording_kind {
	KIND_TRACE, /* also from check, top and serve */
	KIND_VERIFY,
	KIND_BENCH,
	KIND_DOCTOR,
	KIND_TUNE,
	KIND_OTHER, /* from a command that a later release has */
};

struct digest {
	const char *path;
	enum recording_kind kind;
	struct header *header;
	struct end *end;
	int64_t duration_ns; /* at least 1 */
	struct verdicts stored, judged;
	bool trust_stored;
	struct clock_history clock;
	void **totals;		/* in the order of subject_views */
	struct hash_map counts; /* by measure */
	struct hash_map topics;
	struct bench_host *bench_host;
	struct hash_map costs; /* of struct bench_clock *, by cost_name() */
	struct {
		int64_t all;
		int64_t figures[FIGURES];
		struct series series;
	} lost;
	bool with_series;
	struct sink *onlooker;
};

struct digest_options {
	const struct policy *policy; /* may be NULL */
	bool with_series;	     /* for each queue */
	struct sink *onlooker;	     /* gets each record but the verdicts; may be NULL */
};

/* Returns NULL after reporting why. */
struct digest *digest_read(const char *path, const struct digest_options *options);
void digest_free(struct digest *digest); /* takes NULL */

/* What a subject has added up. */
__attribute__((returns_nonnull)) void *digest_totals(const struct digest *digest,
						     const struct subject_views *views);

/* A measure's counts, made if there are none. The digest adds the losses, and sorts them. */
__attribute__((returns_nonnull)) struct counts *digest_add_counts(struct digest *digest,
								  const struct measure *measure);
/* NULL for a measure that is no count. */
const struct counts *digest_counts(const struct digest *digest, const struct measure *measure);

/* Add the loss to *lost, if it may be of one of these space-separated signals. */
void add_lost(int64_t *lost, const struct loss *loss, const char *signals);

/* Those in the recording, unless it has none, is cut short, or a policy was given. */
const struct verdicts *digest_verdicts(const struct digest *digest);

/* A recording of bench or tune has nothing for a rule to judge. */
bool digest_is_judged(const struct digest *digest);

/* Whether the signal ("vdso.calls") had a source. */
bool digest_saw(const struct digest *digest, const char *signal);

/* As the rules take it: over the whole run, or over a second if that was shorter. */
double digest_seconds(const struct digest *digest);

/* "tsc", or "tsc, then hpet"; "?" if it was not recorded. */
struct text512 digest_clocksource(const struct digest *digest);

/* "2026-01-01 12:00:00 UTC" */
struct text64 digest_start(const struct digest *digest);

/* "CLOCK_MONOTONIC by vdso in a time namespace" */
struct text512 cost_name(const struct bench_clock *cost);

#endif
