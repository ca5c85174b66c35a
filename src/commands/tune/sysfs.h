/* SPDX-License-Identifier: GPL-2.0-only */
/* A whole device's deferral settings. The caller is in the device's network namespace. */
#ifndef COMMANDS_TUNE_SYSFS_H
#define COMMANDS_TUNE_SYSFS_H

#include "commands/tune/target.h"

/* Fails with a message. */
int sysfs_read_deferral(const struct device *device, struct values *values);

/* Returns a negative errno, and may then have written one of the two. */
int sysfs_write_deferral(const struct device *device, struct values values);

#endif
