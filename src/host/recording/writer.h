/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HOST_RECORDING_WRITER_H
#define HOST_RECORDING_WRITER_H

#include "host/private.h"
#include "record/checksum.h"
#include "record/record.h"

struct writer {
	struct sink sink;
	const char *path;
	bool all_or_nothing; /* the path is left alone until the end has been written */
	struct draft draft;
	FILE *file;
	struct checksum written;
	bool failed;
};

/*
 * Write a recording, private to its owner and compressed if the path ends in .zst. The file is
 * opened when the header arrives, so a run that cannot start leaves an older one as it was. It is
 * closed when the end arrives, so the result of taking the end says whether all was written.
 */
void writer_init(struct writer *writer, const char *path);

/* The same, into a descriptor that the writer then owns. The name stands for the path. */
void writer_init_fd(struct writer *writer, int fd, const char *name);
int writer_close(struct writer *writer);

#endif
