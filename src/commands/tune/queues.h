/* SPDX-License-Identifier: GPL-2.0-only */
/* Devices and their NAPI instances: by netlink, or by sysfs on a kernel without IRQ suspension. */
#ifndef COMMANDS_TUNE_QUEUES_H
#define COMMANDS_TUNE_QUEUES_H

#include "commands/tune/target.h"

/* Returns -ENODEV, without a message, if that namespace has no interface of this name. */
int device_find(int64_t netns_inode, const char *name, struct device *device);

/*
 * Add a change for each of the device's instances; or for just the one that serves a queue, or has
 * an id. Fails with a message if that leaves none.
 */
int queues_find(const struct device *device, struct num queue, struct num napi_id,
		struct hash_map *changes);

/* The id of the instance that serves a queue now, if that can be told. */
struct num queue_instance(const struct device *device, int64_t queue);

/* As queues_find(), for every device of slowpath's namespace that has any. */
int queues_find_all(struct hash_map *changes);

/* As target_read() and target_write(). */
int queue_read(struct target *target, struct values *values);
int queue_write(const struct target *target, struct values values);

#endif
