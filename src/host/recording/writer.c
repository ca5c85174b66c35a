// SPDX-License-Identifier: GPL-2.0-only
#include "host/recording/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "host/stream.h"
#include "record/json.h"
#include "record/types/run.h"

struct destination {
	struct stream stream;
	ZSTD_CCtx *zstd; /* NULL for plain text */
};

static bool compress(struct destination *to, const char *data, size_t size,
		     ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { data, size, 0 };
	char buffer[16384];
	size_t remaining;

	do {
		ZSTD_outBuffer output = { buffer, sizeof(buffer), 0 };

		remaining = ZSTD_compressStream2(to->zstd, &output, &input, directive);
		if (ZSTD_isError(remaining) && !to->stream.error)
			to->stream.error = ENOMEM;
		if (!stream_write(&to->stream, buffer, output.pos))
			return false;
	} while (remaining);
	return true;
}

/* Each write ends a block, so that a killed run can be read up to its last flush. */
static ssize_t write_out(void *cookie, const char *data, size_t size)
{
	struct destination *to = cookie;
	bool written = to->zstd ? compress(to, data, size, ZSTD_e_flush)
				: stream_write(&to->stream, data, size);

	return written ? (ssize_t)size : 0;
}

static int close_destination(void *cookie)
{
	struct destination *to = cookie;
	bool finished = !to->zstd || compress(to, NULL, 0, ZSTD_e_end);

	finished &= !close(to->stream.fd);
	ZSTD_freeCCtx(to->zstd);
	free(to);
	return finished ? 0 : EOF;
}

static void adopt(struct writer *writer, int fd)
{
	struct destination *to = xalloc(sizeof(*to));

	to->stream.fd = fd;
	if (same_text(strrchr(writer->path, '.'), ".zst")) {
		to->zstd = must_have(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(to->zstd, ZSTD_c_compressionLevel, 1);
		ZSTD_CCtx_setParameter(to->zstd, ZSTD_c_checksumFlag, 1);
	}
	writer->file = must_have(fopencookie(
		to, "w",
		(cookie_io_functions_t){ .write = write_out, .close = close_destination }));
}

static int open_file(struct writer *writer)
{
	int fd = writer->all_or_nothing ? open_private_draft(writer->path, &writer->draft)
					: open_private(writer->path);

	if (fd < 0)
		return fd;
	adopt(writer, fd);
	return 0;
}

static int write_failed(struct writer *writer)
{
	if (!writer->failed)
		log_error("cannot write %s: %s; %s", writer->path, stream_problem(errno),
			  writer->draft.name ? "it is left as it was"
					     : "the recording is cut short");
	writer->failed = true;
	return -EIO;
}

static int finish(struct writer *writer)
{
	FILE *file = writer->file;

	writer->file = NULL;
	return fclose(file) || draft_publish(&writer->draft) ? write_failed(writer) : 0;
}

static int take(struct sink *sink, const struct record *record)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	if (!writer->file && !writer->written.records && !writer->failed)
		writer->failed = open_file(writer);
	if (writer->failed || !writer->file)
		return -EIO;
	recording_print_json(writer->file, record, &writer->written);
	if (ferror(writer->file))
		return write_failed(writer);
	return record->type == &end_type ? finish(writer) : 0;
}

static int flush(struct sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	return writer->file && fflush(writer->file) ? write_failed(writer) : 0;
}

void writer_init(struct writer *writer, const char *path)
{
	*writer = (struct writer){ .sink = { take, flush }, .path = path };
}

void writer_init_fd(struct writer *writer, int fd, const char *name)
{
	writer_init(writer, name);
	adopt(writer, fd);
}

int writer_close(struct writer *writer)
{
	if (writer->file && fclose(writer->file))
		write_failed(writer);
	writer->file = NULL;
	draft_release(&writer->draft);
	return writer->failed ? -EIO : 0;
}
