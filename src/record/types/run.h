/* SPDX-License-Identifier: GPL-2.0-only */
/* Records about the run itself. */
#ifndef RECORD_TYPES_RUN_H
#define RECORD_TYPES_RUN_H

#include "record/record.h"

struct header {
	struct record record;
	struct num format;
	const char *version;
	const char *kind;
	const char *arch;
	const char *kernel;
	const char *boot_id;
	const char *host;
	const char *command;
	struct num duration_ns;
	struct num interval_ns;
	struct json_object *scope;
	struct num without_descendants;
	struct num sees_guard;
	struct json_object *probes;
};

struct filter_match {
	struct record record;
	struct num matched;
	const char *nearest;
};

struct late_interval {
	struct record record;
	struct num length_ns;
};

struct loss {
	struct record record;
	const char *signals;
	const char *cause;
	struct num count;
};

struct loss_cause {
	const char *name;
	const char *why;    /* a clause */
	const char *remedy; /* NULL if only less load helps */
};

/* NULL for one that a later version recorded. */
const struct loss_cause *loss_cause_named(const char *name);

struct verdict {
	struct record record;
	const char *rule;
	const char *subject;
	const char *key;
	const char *result;
	const char *reason;
	const char *remedy;
	struct json_object *evidence;
	const char *filter;
	const char *severity;
	struct num policy_line;
};

struct end {
	struct record record;
	struct num lost;
	struct num duration_ns;
	const char *stopped_by;
	struct num exit_status;
	struct num truncated;
	struct num records;
	struct num checksum;
	struct num missing_records;
	struct num extra_records;
	struct num missing_losses;
	struct num altered;
};

extern const struct record_type header_type, filter_match_type, late_interval_type, loss_type,
	verdict_type, end_type;

/* The command that wrote it. The reader gives every header one. */
const char *header_kind(const struct header *header);

/* Its key, or for one from a recording without keys, the key that its subject implies. */
struct text512 verdict_key(const struct verdict *verdict);

/* Whether a reader has found that lines were taken out of the recording, put in or changed. */
bool end_is_damaged(const struct end *end);

/* Also if it is damaged, or an error ended the run, since it may then lack its last interval. */
bool end_is_cut_short(const struct end *end);

/* Before its command or its duration had ended. A run with neither is meant to end by a signal. */
bool was_stopped_early(const struct header *header, const struct end *end);

/* What is wrong with one cut short, to follow "the recording is"; and what to do about it. */
struct text512 end_flaw(const struct end *end);
const char *end_flaw_remedy(const struct end *end);

#endif
