/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording's end says of the records before it. The checksum covers each record's type and
 * its whole numbers, as doubles and in any order. So it survives tools such as jq, which round
 * large numbers and may sort fields, and the editing of names.
 */
#ifndef RECORD_CHECKSUM_H
#define RECORD_CHECKSUM_H

#include "record/json_line.h"

/* Starts zeroed. */
struct checksum {
	int64_t records;
	uint32_t crc;
};

/* A record as it is written, and as it is read. */
void checksum_add_object(struct checksum *sum, struct json_object *object);
void checksum_add_line(struct checksum *sum, const struct json_line *line);

#endif
