/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives a header that has no kind or arch the ones that it would have today. */
#ifndef RECORD_OLD_HEADERS_H
#define RECORD_OLD_HEADERS_H

#include "record/json_line.h"
#include "record/types/run.h"

/* The first records after such a header tell its kind, so they are held back with it. */
#define HELD_RECORDS 2

struct header_completer {
	struct sink sink;
	struct sink *next;
	struct header *header;
	struct record *held[HELD_RECORDS];
	struct json_line header_source, sources[HELD_RECORDS];
	size_t count;
};

void header_completer_init(struct header_completer *completer, struct sink *next);
void header_completer_release(struct header_completer *completer);

#endif
