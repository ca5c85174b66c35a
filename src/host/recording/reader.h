/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HOST_RECORDING_READER_H
#define HOST_RECORDING_READER_H

#include "record/record.h"

/*
 * Stream a recording ("-" is stdin) into a sink. The sink always gets a header first and an end
 * last: for a recording that was cut short, a made-up end with `truncated` set, after a warning.
 * If the file does not hold what its end says, the end is marked; see end_is_damaged(). If reading
 * fails, the sink gets no end. Records of unknown types come as foreign_type.
 */
int read_recording(const char *path, struct sink *sink);

#endif
