// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/target.h"

#include <string.h>

#include "commands/tune/queues.h"
#include "commands/tune/sets.h"

struct target_key target_key(const struct target *target)
{
	if (target->kind == TARGET_SET)
		return (struct target_key){ { target->kind, target->process.pid,
					      target->process.serial, target->fd } };
	return (struct target_key){ { target->kind, target->device.ns.cookie,
				      target->device.ifindex, target->napi_id } };
}

struct setting_change *change_for(struct hash_map *changes, const struct target *target,
				  struct values found)
{
	struct target_key key = target_key(target);
	bool created;
	struct setting_change *change =
		hash_map_get(changes, &key, sizeof(key), sizeof(*change), &created);

	if (created)
		*change = (struct setting_change){ *target, found, found };
	return change;
}

bool same_values(struct values a, struct values b)
{
	return !memcmp(&a, &b, sizeof(a));
}

bool same_device(const struct device *a, const struct device *b)
{
	return a->ns.cookie == b->ns.cookie && a->ifindex == b->ifindex;
}

enum tunable first_tunable(const struct target *target)
{
	return target->kind == TARGET_SET ? FIRST_EPOLL_TUNABLE : 0;
}

int target_read(struct target *target, struct values *values)
{
	return target->kind == TARGET_SET ? set_read(target, values) : queue_read(target, values);
}

int target_write(const struct target *target, struct values values)
{
	return target->kind == TARGET_SET ? set_write(target, values) : queue_write(target, values);
}

struct tune_setting target_record(const struct target *target)
{
	struct tune_setting setting = { .record.type = &tune_setting_type };
	bool instance = target->kind == TARGET_QUEUE;

	if (target->kind == TARGET_SET) {
		setting.process.pid = NUM(target->process.pid);
		setting.process.comm = *target->comm ? target->comm : NULL;
		setting.fd = NUM(target->fd);
		return setting;
	}
	setting.queue = (struct queue){
		.interface = target->device.name,
		.net_ns = NUM(target->device.ns.inode),
		.napi_id = NUM_IF(instance, target->napi_id),
		.queue = NUM_IF(instance && target->queue != NO_QUEUE, target->queue),
	};
	return setting;
}

struct text512 target_name(const struct target *target)
{
	struct tune_setting setting = target_record(target);

	return tune_subject(&setting);
}
