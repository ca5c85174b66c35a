// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/format.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "host/files.h"
#include "record/json.h"

#define SAVED_FORMAT 1
#define BOOT_ID "/proc/sys/kernel/random/boot_id"

static const char *const kinds[TARGET_KINDS] = { "queue", "device", "epoll" };

#define AT(member) offsetof(struct entry, member)

/* One that is absent is 0. */
static const struct {
	const char *name;
	size_t offset;
	int64_t low, high;
} numbers[] = {
	{ "net_ns", AT(target.device.ns.inode), 0, INT64_MAX },
	{ "net_ns_cookie", AT(target.device.ns.cookie), 0, INT64_MAX },
	{ "ifindex", AT(target.device.ifindex), 0, INT32_MAX },
	{ "napi_id", AT(target.napi_id), 0, UINT32_MAX },
	{ "queue", AT(target.queue), NO_QUEUE, UINT32_MAX },
	{ "pid", AT(target.process.pid), 0, INT32_MAX },
	{ "started_ns", AT(target.process.started_ns), INT64_MIN, INT64_MAX },
	{ "pidfd_inode", AT(target.process.serial), INT64_MIN, INT64_MAX },
	{ "fd", AT(target.fd), 0, INT32_MAX },
	{ "holder_pid", AT(holder.pid), 0, INT32_MAX },
	{ "holder_started_ns", AT(holder.started_ns), INT64_MIN, INT64_MAX },
	{ "holder_pidfd_inode", AT(holder.serial), INT64_MIN, INT64_MAX },
};

static const struct {
	const char *name;
	size_t offset;
} triples[] = { { "old", AT(old) }, { "from", AT(from) }, { "to", AT(to) } };

static struct json_object *format_entry(const struct entry *entry)
{
	struct json_object *object = must_have(json_object_new_object());
	const struct tunable_spec *specs = &tunables[first_tunable(&entry->target)];

	json_add_text(object, "kind", kinds[entry->target.kind]);
	if (*entry->target.device.name)
		json_add_text(object, "interface", entry->target.device.name);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		int64_t number = *(const int64_t *)((const char *)entry + numbers[i].offset);

		json_add_number(object, numbers[i].name, NUM_IF(number, number));
	}
	for (size_t i = 0; i < ARRAY_SIZE(triples); i++) {
		const struct values *values =
			(const void *)((const char *)entry + triples[i].offset);
		struct json_object *triple = must_have(json_object_new_object());

		for (int value = 0; value < TARGET_VALUES; value++)
			json_add_number(triple, specs[value].field, NUM(values->of[value]));
		json_object_object_add(object, triples[i].name, triple);
	}
	return object;
}

struct json_object *format_saved(const struct saved *saved)
{
	struct json_object *document, *entries;
	char *boot_id;

	if (!hash_map_size(&saved->entries))
		return NULL;
	document = must_have(json_object_new_object());
	entries = must_have(json_object_new_array());
	boot_id = read_text(BOOT_ID);
	json_add_number(document, "format", NUM(SAVED_FORMAT));
	json_add_text(document, "boot_id", boot_id ? boot_id : "");
	hash_map_for_each(struct entry, entry, &saved->entries)
		json_object_array_add(entries, format_entry(entry));
	json_object_object_add(document, "entries", entries);
	free(boot_id);
	return document;
}

static bool parse_number(struct json_object *value, int64_t low, int64_t high, int64_t *number)
{
	*number = json_object_get_int64(value);
	return json_object_is_type(value, json_type_int) && *number >= low && *number <= high;
}

static const char *text_in(struct json_object *object, const char *name)
{
	struct json_object *value = json_object_object_get(object, name);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static bool parse_values(struct json_object *triple, const struct target *target,
			 struct values *values)
{
	const struct tunable_spec *specs = &tunables[first_tunable(target)];

	/* Another tool may have set a longer timeout than tune would. */
	for (int i = 0; i < TARGET_VALUES; i++)
		if (!parse_number(json_object_object_get(triple, specs[i].field), 0,
				  specs[i].kind == TUNABLE_DURATION ? INT64_MAX : specs[i].max,
				  &values->of[i]))
			return false;
	return true;
}

static bool parse_entry(struct json_object *object, struct entry *entry)
{
	const char *interface = text_in(object, "interface");
	struct target *target = &entry->target;

	while (!same_text(kinds[target->kind], text_in(object, "kind")))
		if (++target->kind == TARGET_KINDS)
			return false;
	snprintf(target->device.name, IF_NAMESIZE, "%s", interface ? interface : "");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct json_object *value = json_object_object_get(object, numbers[i].name);

		if (value && !parse_number(value, numbers[i].low, numbers[i].high,
					   (int64_t *)((char *)entry + numbers[i].offset)))
			return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(triples); i++)
		if (!parse_values(json_object_object_get(object, triples[i].name), target,
				  (struct values *)((char *)entry + triples[i].offset)))
			return false;
	return target->kind == TARGET_SET ? target->process.pid
					  : target->device.ifindex && target->device.ns.cookie;
}

static bool is_of_this_boot(const char *boot_id)
{
	char *own = read_text(BOOT_ID);
	bool same = same_text(boot_id, own ? own : "");

	free(own);
	return same;
}

const char *parse_saved(struct json_object *document, struct saved *saved)
{
	struct json_object *entries = json_object_object_get(document, "entries");
	const char *boot_id = text_in(document, "boot_id");
	int64_t format;

	if (!parse_number(json_object_object_get(document, "format"), 1, INT64_MAX, &format))
		return "is damaged";
	if (format > SAVED_FORMAT)
		return "was written by a later slowpath, which can undo it";
	if (!boot_id || !json_object_is_type(entries, json_type_array))
		return "is damaged";
	/* A boot resets every setting, and gives out the same ids again. */
	if (!is_of_this_boot(boot_id))
		return NULL;
	for (size_t i = 0; i < json_object_array_length(entries); i++) {
		struct entry entry = { 0 };

		if (!parse_entry(json_object_array_get_idx(entries, i), &entry))
			return "is damaged";
		saved_add(saved, &entry);
	}
	return NULL;
}
