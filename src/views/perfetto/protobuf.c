// SPDX-License-Identifier: GPL-2.0-only
#include "views/perfetto/protobuf.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define MAX_TEXT_BYTES 2000
#define MAX_VARINT_BYTES 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_LENGTH = 2,
};

static void put_varint(struct message *message, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		message->bytes[message->size++] = (value & 0x7f) | 0x80;
	message->bytes[message->size++] = value;
}

static bool put_tag(struct message *message, unsigned int field, enum wire_type type, size_t size)
{
	if (message->size + 2 * MAX_VARINT_BYTES + size > sizeof(message->bytes))
		return false;
	put_varint(message, field << 3 | type);
	return true;
}

static void put_bytes(struct message *message, unsigned int field, enum wire_type type,
		      const void *bytes, size_t size)
{
	if (!put_tag(message, field, type, size))
		return;
	if (type == WIRE_LENGTH)
		put_varint(message, size);
	memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

void put_number(struct message *message, unsigned int field, uint64_t value)
{
	if (put_tag(message, field, WIRE_VARINT, 0))
		put_varint(message, value);
}

void put_double(struct message *message, unsigned int field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = htole64(bits);
	put_bytes(message, field, WIRE_64_BITS, &bits, sizeof(bits));
}

void put_text(struct message *message, unsigned int field, const char *text)
{
	char *inert = inert_text(text);
	size_t size = strnlen(inert, MAX_TEXT_BYTES);

	while ((inert[size] & 0xc0) == 0x80)
		size--;
	put_bytes(message, field, WIRE_LENGTH, inert, size);
	free(inert);
}

void put_message(struct message *message, unsigned int field, const struct message *inner)
{
	put_bytes(message, field, WIRE_LENGTH, inner->bytes, inner->size);
}
