/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A record is a struct that starts with struct record and is described by a struct record_type.
 * Readers, writers, filters and summaries work from the description alone.
 */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include <stdio.h>

#include "record/histogram.h"
#include "record/views.h"
#include "util/base.h"

#define RECORD_FORMAT 1

struct json_line;
struct json_object;

/* What cannot be measured is absent, never 0: a zeroed num, or NULL text. */
struct num {
	int64_t value;
	bool known;
};

#define NUM(number) ((struct num){ (int64_t)(number), true })
#define NUM_IF(condition, number) ((condition) ? NUM(number) : (struct num){ 0, false })

struct record {
	const struct record_type *type;
	int64_t time_ns; /* the host's CLOCK_BOOTTIME */
	int64_t wall_ns;
	/* While a reader lends it: its line, which may hold more than this version knows. */
	const struct json_line *source;
};

enum field_kind {
	FIELD_INTEGER,	 /* struct num */
	FIELD_BOOLEAN,	 /* struct num */
	FIELD_TEXT,	 /* const char * */
	FIELD_OBJECT,	 /* struct json_object * */
	FIELD_HISTOGRAM, /* struct histogram */
};

enum field_flags {
	REQUIRED = 1 << 0,	 /* a recording without it is refused */
	KEY = 1 << 1,		 /* records are summed separately for each value */
	SUM = 1 << 2,		 /* a delta for its interval, never negative */
	PEAK = 1 << 3,		 /* the interval's highest value */
	STARTS_PROCESS = 1 << 4, /* it is the first member of a struct process */
	STARTS_QUEUE = 1 << 5,	 /* and of a struct queue */
	LATEST = 1 << 6,	 /* a number of which a total has the latest value */
};

struct field {
	const char *name;
	size_t offset;
	enum field_kind kind;
	unsigned int flags;
	const char *help;
	/*
	 * The name of a SUM's running total or of a lasting record's gauge, if it has one.
	 * Neighbours can share a name that ends in {label="value"}. Nanoseconds become seconds.
	 */
	const char *metric;
	const struct histogram_shape *histogram;
};

/* The kind follows from the member's C type, so the two cannot disagree. */
#define KIND_OF(type, member)              \
	_Generic(((type *)0)->member,      \
		struct num: FIELD_INTEGER, \
		const char *: FIELD_TEXT,  \
		struct json_object *: FIELD_OBJECT)
#define FIELD_AS(name, type, member, flags, help, metric) \
	{ name, offsetof(type, member), KIND_OF(type, member), flags, help, metric }
#define FIELD(type, member, flags, help) FIELD_AS(#member, type, member, flags, help, NULL)
#define COUNTER(type, member, flags, metric, help) \
	FIELD_AS(#member, type, member, SUM | (flags), help, metric)
#define GAUGE(type, member, flags, metric, help) \
	FIELD_AS(#member, type, member, flags, help, metric)
#define HISTOGRAM(type, member, shape, metric, help) \
	{ #member, offsetof(type, member), FIELD_HISTOGRAM, SUM, help, metric, shape }
#define BOOLEAN_GAUGE(type, member, flags, metric, help) \
	{ #member, offsetof(type, member), FIELD_BOOLEAN, flags, help, metric }
#define BOOLEAN(type, member, flags, help) BOOLEAN_GAUGE(type, member, flags, NULL, help)

enum record_scope {
	SCOPE_HOST,
	SCOPE_PROCESS,	 /* subject to --pid, --comm and the like */
	SCOPE_INTERFACE, /* subject to --interface */
};

enum summary_style {
	SUMMARY_NONE,
	SUMMARY_TOTALS, /* SUM fields, by KEY */
	SUMMARY_COUNT,	/* how many records there were */
};

/* How long what a record says stays true. */
enum lifetime {
	MOMENTARY,
	UNTIL_REPLACED, /* by one with the same identity; one with `removed` set ends it */
	UNTIL_RESTATED, /* nothing retracts it, but it is left out when its probe restates */
};

struct record_type {
	const char *name;
	const char *help;
	const char *probe;  /* NULL if it belongs to none */
	const char *signal; /* the one that it comes from, where the probe's others matter apart */
	const char *(*signal_of)(const struct record *record); /* if that depends on the record */
	size_t size;
	const struct field *fields;
	size_t field_count;
	enum record_scope scope;
	enum summary_style summary;
	const char *noun; /* what a summary calls one */
	/* One line for people, which the caller makes inert. Writes nothing if not worth a line. */
	void (*describe)(const struct record *record, FILE *out);

	enum lifetime lasts;
	const char *identity; /* the fields that tell lasting records apart, space-separated */
	/* Applies this record to a shallow copy of the lasting one that it changes. */
	void (*amend)(struct record *lasting, const struct record *record);
	const struct record_type *amends;

	/* The fields that label its metrics, space-separated. NULL is its KEY fields of text. */
	const char *labels;
	const char *metric, *metric_help; /* counts the records, or those still true if they last */

	struct record_views views;
};

#define RECORD_LAYOUT(type, field_array) \
	.size = sizeof(type), .fields = (field_array), .field_count = ARRAY_SIZE(field_array)

/* The record as struct NAME, or NULL if its type is not NAME_type. */
#define RECORD_AS(name, pointer) \
	((pointer)->type == &name##_type ? (const struct name *)(pointer) : NULL)

extern const struct record_type *const record_types[]; /* ends with NULL */

const struct record_type *record_type_named(const char *name);
const struct field *field_named(const struct record_type *type, const char *name);

static inline void *field_in(const struct record *record, const struct field *field)
{
	return (char *)record + field->offset;
}

/* Where the first field with this flag is in the record, or NULL. */
void *field_flagged(const struct record *record, enum field_flags flag);

/* By name, for code that serves every type. Absent if the type has no such field. */
struct num record_number(const struct record *record, const char *name);
const char *record_text(const struct record *record, const char *name);

/* What a loss of this record would be a loss of: the signal, and the number of events. */
const char *record_signal(const struct record *record);
int64_t record_events(const struct record *record);

/* Records are lent for the length of a call. A copy owns its text and objects. */
__attribute__((returns_nonnull)) void *record_copy(const struct record *record);
void record_free(void *record);

/* slot points to a copy of any type, or to NULL. Replace that copy; or free it. */
void record_keep(void *slot, const struct record *record);
void record_free_at(void *slot);

/* Add one record's SUM, PEAK and LATEST fields to a copy of another of its type. */
void record_accumulate(struct record *total, const struct record *record);

/* The type and KEY fields as a string from the heap. */
char *record_key(const struct record *record);

/* Where records go. A negative errno, already reported, ends the run. */
struct sink {
	int (*take)(struct sink *sink, const struct record *record);
	int (*flush)(struct sink *sink); /* after each burst of records; may be NULL */
};

/* A sink that passes records on, and may add its own. */
struct stage {
	struct sink sink;
	struct sink *next;
};

static inline int sink_flush(struct sink *sink)
{
	return sink->flush ? sink->flush(sink) : 0;
}

#endif
