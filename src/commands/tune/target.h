/* SPDX-License-Identifier: GPL-2.0-only */
/* The things that have settings. Each has three, which the kernel reads and writes together. */
#ifndef COMMANDS_TUNE_TARGET_H
#define COMMANDS_TUNE_TARGET_H

#include <net/if.h>

#include "bpf/common.h"
#include "commands/tune/identity.h"
#include "commands/tune/netns.h"
#include "record/types/tune.h"
#include "util/hash_map.h"

#define TARGET_VALUES 3

struct values {
	int64_t of[TARGET_VALUES];
};

struct device {
	struct netns ns;
	int64_t ifindex;
	char name[IF_NAMESIZE];
};

enum target_kind {
	TARGET_QUEUE,  /* a NAPI instance */
	TARGET_DEVICE, /* on a kernel without IRQ suspension, all of a device's instances at once */
	TARGET_SET,    /* an epoll set */
	TARGET_KINDS
};

#define NO_QUEUE (-1)

struct target {
	enum target_kind kind;
	struct device device; /* for a set, the one that it was tuned along with, if any */
	int64_t napi_id, queue;
	struct identity process;
	int64_t fd;
	char comm[COMM_SIZE];
};

/* A target as it was found, and as it should be. */
struct setting_change {
	struct target target;
	struct values from, to;
	int error; /* of writing it */
};

/* Tells targets apart, as the key of a table. */
struct target_key {
	int64_t parts[4];
};

struct target_key target_key(const struct target *target);

/* Add a change that changes nothing yet, unless the table has one for this target. */
struct setting_change *change_for(struct hash_map *changes, const struct target *target,
				  struct values found);

bool same_values(struct values a, struct values b);
bool same_device(const struct device *a, const struct device *b);

/* The tunable that is a target's first value. */
enum tunable first_tunable(const struct target *target);

/*
 * These fail with a message, or with -ENODEV and none if the target is gone. Reading brings the
 * target's names up to date.
 */
int target_read(struct target *target, struct values *values);
int target_write(const struct target *target, struct values values);

/* A record without values, which borrows from the target. */
struct tune_setting target_record(const struct target *target);
struct text512 target_name(const struct target *target);

#endif
