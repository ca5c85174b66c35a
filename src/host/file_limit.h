/* SPDX-License-Identifier: GPL-2.0-only */
/* The limit on open files. */
#ifndef HOST_FILE_LIMIT_H
#define HOST_FILE_LIMIT_H

#include <stddef.h>

/* Make sure that this many more files can be opened, if need be by raising the soft limit. */
int require_free_descriptors(size_t count);

/* A command is started under the limit that slowpath was given. Call this before and after. */
void swap_file_limits(void);

#endif
