/* SPDX-License-Identifier: GPL-2.0-only */
/* Just enough of the protocol buffers' wire format to write small messages. */
#ifndef VIEWS_PERFETTO_PROTOBUF_H
#define VIEWS_PERFETTO_PROTOBUF_H

#include "util/base.h"

/* Start with size 0. A field that does not fit is left out whole. */
struct message {
	size_t size;
	unsigned char bytes[16384];
};

void put_number(struct message *message, unsigned int field, uint64_t value);
void put_double(struct message *message, unsigned int field, double value);
/* Made inert, which also makes it the UTF-8 that a string must be; at most 2,000 bytes of it. */
void put_text(struct message *message, unsigned int field, const char *text);
void put_message(struct message *message, unsigned int field, const struct message *inner);

#endif
