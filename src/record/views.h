/* SPDX-License-Identifier: GPL-2.0-only */
/* What a record type declares in order to appear in doctor, top, report and diff. */
#ifndef RECORD_VIEWS_H
#define RECORD_VIEWS_H

#include "util/base.h"

struct record;
struct record_type;

/* Topics that the types of several files share. */
#define TOPIC_CLOCKSOURCE "Clocksource"
#define TOPIC_SYNCHRONISATION "Synchronisation"
#define TOPIC_TIME_NAMESPACES "Time namespaces"
#define TOPIC_QUEUES "Queues"

/*
 * A SUM field is added up, and a PEAK field gives its highest value. Any other field is a key:
 * the table has a row for each combination of the keys' values.
 */
struct field_column {
	const char *title;
	const char *field; /* NULL counts the records */
	bool listed;	   /* text of a lasting record that is no key: the row names its values */
};

#define MAX_FIELD_COLUMNS 7

/* What diff compares and a trend draws. Of those that a record type declares, more is worse. */
struct measure {
	const char *name; /* for --threshold and JSON */
	const char *title;
	const char *unit; /* "per_second", "share", "ns", or NULL if it has no one unit */
	const char *help; /* NULL for a state, which has no figure and so no threshold */
	double threshold; /* the default, as a fraction of the old figure */

	const char *field; /* the SUM field that it adds up; NULL counts the records */
	const struct record_type *unconfirmed; /* each record of this type may be one more */
};

#define MAX_TYPE_MEASURES 4
#define MAX_DETAIL_LINES 4

struct record_views {
	/* The heading in doctor and report. doctor lists the records, unless they are counts. */
	const char *topic;
	void (*details)(const struct record *record, struct text512 lines[MAX_DETAIL_LINES]);
	/* doctor lists a few of these and counts the rest, or with no words for them, omits all. */
	bool (*is_unconfigured)(const struct record *record);
	const char *unconfigured; /* "with every setting 0" */

	/* With these, report has a table. So has top, if the records last or have measures. */
	const char *title; /* what the rows are, in lower case */
	struct field_column columns[MAX_FIELD_COLUMNS];

	/* Each gets a lane in report, a counter in Perfetto, and a figure in diff and a trend. */
	struct measure measures[MAX_TYPE_MEASURES];

	/* Space-separated, the main one first. Without any of them, records may be missing. */
	const char *signals;
};

#endif
