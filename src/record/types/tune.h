/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_TUNE_H
#define RECORD_TYPES_TUNE_H

#include "record/tuning.h"
#include "record/types/napi.h"

struct tune_setting {
	struct record record;
	const char *action;
	struct queue queue;
	struct process process;
	struct num fd;
	struct num values[TUNABLES];
	struct num before[TUNABLES];
};

extern const struct record_type tune_setting_type;

#define TUNE_RECORD_TYPES &tune_setting_type

/* "eth0 queue 2 (NAPI 8195)", "eth0", or "memcached (pid 812) epoll fd 3" */
struct text512 tune_subject(const struct tune_setting *setting);

#endif
