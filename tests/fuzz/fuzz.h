/* SPDX-License-Identifier: GPL-2.0-only */
/* Each file here is one libFuzzer target; tests/fuzz/run builds their seeds and runs them. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands/commands.h"
#include "record/types/process.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A descriptor, at its start, for a file that holds the input until the next call. */
static inline int input_fd(const uint8_t *data, size_t size)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size ||
	    lseek(fd, 0, SEEK_SET))
		abort();
	return fd;
}

static inline struct text512 input_path(const uint8_t *data, size_t size)
{
	return format_text("/proc/self/fd/%d", input_fd(data, size));
}

/* As a user would run it. */
#define RUN(...) run_command((const char *[]){ __VA_ARGS__, NULL })

static inline int run_command(const char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	return find_subcommand(argv[0])->run(argc, (char **)argv);
}

#endif
