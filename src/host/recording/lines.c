// SPDX-License-Identifier: GPL-2.0-only
#include "host/recording/lines.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "util/base.h"

#define CHUNK_BYTES (128 << 10)
/*
 * libzstd reserves the window that a frame asks for, but touches only as much as it has written.
 * So a larger window than that of zstd --long is allowed for as long as its frame is smaller.
 */
#define MAX_WINDOW_BYTES ((size_t)128 << 20)
#define DECODER_BYTES ((size_t)4 << 20) /* more than libzstd needs beside the window */
#define MAGIC_BYTES 4

struct lines {
	int fd;
	const char *name;
	bool sniffed, ended;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input;
	size_t frame_bytes; /* decompressed so far */
	size_t start, used;
	char raw[CHUNK_BYTES];
	char text[MAX_LINE_BYTES + CHUNK_BYTES + 3];
};

struct lines *lines_open(int fd, const char *name)
{
	struct lines *lines = xalloc(sizeof(*lines));

	lines->fd = fd;
	lines->name = name;
	lines->input.src = lines->raw;
	return lines;
}

void lines_close(struct lines *lines)
{
	ZSTD_freeDCtx(lines->zstd);
	free(lines);
}

static int sniff(struct lines *lines)
{
	static const struct {
		const char *magic, *form, *filter;
	} others[] = {
		{ "\x1f\x8b", "compressed with gzip", "zcat" },
		{ "\3757zX", "compressed with xz", "xzcat" },
		{ "BZh", "compressed with bzip2", "bzcat" },
		{ "\x04\x22\x4d\x18", "compressed with lz4", "lz4cat" },
		{ "PK\x03\x04", "a zip archive", "funzip" },
		{ "\xff\xfe", "in UTF-16", "iconv -f UTF-16 -t UTF-8" },
		{ "\xfe\xff", "in UTF-16", "iconv -f UTF-16 -t UTF-8" },
	};
	uint32_t magic;

	lines->sniffed = true;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!strncmp(lines->raw, others[i].magic, strlen(others[i].magic)))
			return fail(EINVAL, "%s is %s; pipe it through %s, and give - as the file",
				    lines->name, others[i].form, others[i].filter);
	memcpy(&magic, lines->raw, sizeof(magic));
	magic = le32toh(magic);
	/* pzstd starts with a skippable frame. */
	if (magic == ZSTD_MAGICNUMBER ||
	    (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
		lines->zstd = must_have(ZSTD_createDCtx());
		ZSTD_DCtx_setParameter(lines->zstd, ZSTD_d_windowLogMax,
				       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	}
	return 0;
}

static int read_raw(struct lines *lines)
{
	size_t wanted = lines->sniffed ? 1 : MAGIC_BYTES;

	lines->input.pos = lines->input.size = 0;
	while (lines->input.size < wanted) {
		ssize_t got = read(lines->fd, lines->raw + lines->input.size,
				   sizeof(lines->raw) - lines->input.size);

		if (got < 0 && errno != EINTR)
			return fail(EIO, "cannot read %s: %s", lines->name, strerror(errno));
		if (!got)
			break;
		lines->input.size += got > 0 ? got : 0;
	}
	return lines->sniffed ? 0 : sniff(lines);
}

static int decompress(struct lines *lines, ZSTD_outBuffer *output)
{
	size_t result = ZSTD_decompressStream(lines->zstd, output, &lines->input);

	lines->frame_bytes = result ? lines->frame_bytes + output->pos : 0;
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ||
	    (lines->frame_bytes > MAX_WINDOW_BYTES &&
	     ZSTD_sizeof_DCtx(lines->zstd) > MAX_WINDOW_BYTES + DECODER_BYTES))
		return fail(
			EFBIG,
			"%s needs too much memory to decompress (the limit is 128 MiB); pipe it through zstd -dc --long=31, and give - as the file",
			lines->name);
	if (ZSTD_isError(result))
		return fail(EINVAL, "cannot decompress %s: %s; use another copy, or record again",
			    lines->name, ZSTD_getErrorName(result));
	return 0;
}

/* Append up to a chunk of text, or find the end. */
static int refill(struct lines *lines)
{
	ZSTD_outBuffer output = { lines->text + lines->used, CHUNK_BYTES, 0 };

	if (lines->input.pos == lines->input.size) {
		int error = read_raw(lines);

		if (error)
			return error;
	}
	if (lines->zstd) {
		int error = decompress(lines, &output);

		if (error)
			return error;
	} else {
		output.pos = lines->input.pos = lines->input.size;
		memcpy(output.dst, lines->raw, output.pos);
	}
	lines->used += output.pos;
	lines->ended = !output.pos && !lines->input.size;
	return 0;
}

int lines_next(struct lines *lines, struct line *line)
{
	char *newline;
	size_t length;

	while (!(newline = memchr(lines->text + lines->start, '\n', lines->used - lines->start)) &&
	       !lines->ended) {
		int error;

		lines->used -= lines->start;
		memmove(lines->text, lines->text + lines->start, lines->used);
		lines->start = 0;
		if (lines->used > MAX_LINE_BYTES + 1)
			return -E2BIG;
		error = refill(lines);
		if (error)
			return error;
	}
	line->text = lines->text + lines->start;
	length = newline ? (size_t)(newline - line->text) : lines->used - lines->start;
	lines->start += length + !!newline;
	line->terminated = newline;
	line->length = length - (length && line->text[length - 1] == '\r');
	line->text[line->length] = '\0';
	if (!newline && !length)
		line->text = NULL;
	return line->length > MAX_LINE_BYTES ? -E2BIG : 0;
}
