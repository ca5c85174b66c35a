// SPDX-License-Identifier: GPL-2.0-only
#include "views/perfetto/tracks.h"

#include <stdio.h>

#include "views/perfetto/protobuf.h"

/* Field numbers of perfetto_trace.proto. */
enum {
	TRACE_PACKET = 1,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACK_DESCRIPTOR = 60,
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PARENT_UUID = 5,
	TRACK_COUNTER = 8,
	COUNTER_UNIT_NAME = 6,
	EVENT_ANNOTATIONS = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK_UUID = 11,
	EVENT_NAME = 23,
	EVENT_DOUBLE_VALUE = 44,
	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10,
};

/* Zeroing whole messages would cost more than filling them. */
#define MESSAGE(name)        \
	struct message name; \
	(name).size = 0

static void write_packet(unsigned int field, const struct message *content, int64_t time_ns)
{
	MESSAGE(packet);
	MESSAGE(trace);

	if (field == PACKET_TRACK_EVENT)
		put_number(&packet, PACKET_TIMESTAMP, time_ns);
	put_number(&packet, PACKET_SEQUENCE_ID, 1);
	put_message(&packet, field, content);
	put_message(&trace, TRACE_PACKET, &packet);
	fwrite(trace.bytes, 1, trace.size, stdout);
}

void write_track(uint64_t id, uint64_t parent, const char *name, const char *unit)
{
	MESSAGE(track);
	MESSAGE(counter);

	put_number(&track, TRACK_UUID, id);
	put_text(&track, TRACK_NAME, name);
	if (parent)
		put_number(&track, TRACK_PARENT_UUID, parent);
	if (unit) {
		put_text(&counter, COUNTER_UNIT_NAME, unit);
		put_message(&track, TRACK_COUNTER, &counter);
	}
	write_packet(PACKET_TRACK_DESCRIPTOR, &track, 0);
}

void write_event(uint64_t track, enum event_type type, int64_t time_ns, const char *name,
		 const char *detail)
{
	MESSAGE(event);
	MESSAGE(annotation);

	put_number(&event, EVENT_TYPE, type);
	put_number(&event, EVENT_TRACK_UUID, track);
	if (name)
		put_text(&event, EVENT_NAME, name);
	if (detail) {
		put_text(&annotation, ANNOTATION_NAME, "detail");
		put_text(&annotation, ANNOTATION_STRING, detail);
		put_message(&event, EVENT_ANNOTATIONS, &annotation);
	}
	write_packet(PACKET_TRACK_EVENT, &event, time_ns);
}

void write_counter(uint64_t track, int64_t time_ns, double value)
{
	MESSAGE(event);

	put_number(&event, EVENT_TYPE, COUNTER_VALUE);
	put_number(&event, EVENT_TRACK_UUID, track);
	put_double(&event, EVENT_DOUBLE_VALUE, value);
	write_packet(PACKET_TRACK_EVENT, &event, time_ns);
}
