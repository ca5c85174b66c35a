// SPDX-License-Identifier: GPL-2.0-only
#include "record/checksum.h"

#include <endian.h>
#include <json-c/json.h>
#include <string.h>
#include <zlib.h>

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

/* So that one number's rise cannot make up for another's fall. */
static uint64_t scramble(struct json_member member)
{
	double rounded = member.kind == JSON_INTEGER ? (double)member.integer : 0;
	uint64_t bits;

	memcpy(&bits, &rounded, sizeof(bits));
	bits = (bits ^ bits >> 32) * GOLDEN_RATIO_64;
	return bits ^ bits >> 32;
}

static void add_record(struct checksum *sum, const char *type, uint64_t numbers)
{
	numbers = htole64(numbers);
	sum->crc = crc32_z(sum->crc, (const Bytef *)type, strlen(type));
	sum->crc = crc32_z(sum->crc, (const Bytef *)&numbers, sizeof(numbers));
	sum->records++;
}

void checksum_add_object(struct checksum *sum, struct json_object *object)
{
	struct json_object_iter member;
	uint64_t numbers = 0;

	json_object_object_foreachC(object, member) numbers +=
		scramble(json_member_of(member.key, member.val));
	add_record(sum, json_object_get_string(json_object_object_get(object, "type")), numbers);
}

void checksum_add_line(struct checksum *sum, const struct json_line *line)
{
	uint64_t numbers = 0;

	for (size_t i = 0; i < line->count; i++)
		numbers += scramble(line->members[i]);
	add_record(sum, json_line_member(line, "type").text, numbers);
}
