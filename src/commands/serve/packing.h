/* SPDX-License-Identifier: GPL-2.0-only */
/* Records packed end to end in memory, at a fraction of the size of their copies. */
#ifndef COMMANDS_SERVE_PACKING_H
#define COMMANDS_SERVE_PACKING_H

#include "record/record.h"

/* Starts zeroed. */
struct packed {
	char *bytes;
	size_t size, capacity;
};

/* Returns the bytes that it took. */
size_t pack_record(struct packed *packed, const struct record *record);

/* Give back the spare capacity. */
void packed_trim(struct packed *packed);

/* The record is lent, and may be changed. A result other than 0 ends the walk, and is returned. */
typedef int packed_visitor(void *context, struct record *record, size_t size);

int packed_for_each(const struct packed *packed, packed_visitor *visit, void *context);

#endif
