// SPDX-License-Identifier: GPL-2.0-only
/*
 * The first line names a file of the copied tree in $FUZZ_TREE, which holds the rest while doctor
 * reads the tree. The rest also stands in for mountinfo and for a line of the kernel log.
 */
#include "fuzz.h"

#include "host/clocksource.h"
#include "host/files.h"
#include "host/kernel_log.h"
#include "host/mounts.h"

static struct text512 mountinfo;

/* The linker's --wrap gives these their names. */
FILE *__real_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode)
{
	return __real_fopen(strcmp(path, "/proc/self/mountinfo") ? path : mountinfo.text, mode);
}

static void print_mount(void *context, const struct mount *mount)
{
	printf("%s %s %s %s\n", mount->root, mount->point, mount->type, mount->options);
}

static void put(const char *path, const void *data, size_t size)
{
	FILE *file = must_have(fopen(path, "we"));

	fwrite(data, 1, size, file);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *tree = must_have(getenv("FUZZ_TREE"));
	const uint8_t *text = size ? memchr(data, '\n', size) : NULL;
	struct clocksource_message message;
	struct text512 path;
	char *before;

	if (!text)
		return -1;
	path = format_text("%s/%.*s", tree, (int)(text - data), data);
	if (strstr(path.text + strlen(tree), "..") || !(before = read_text(path.text)))
		return -1;
	size -= ++text - data;
	mountinfo = input_path(text, size);
	for_each_mount(print_mount, NULL);
	clocksource_log_next(input_fd(text, size), &message);
	put(path.text, text, size);
	RUN("doctor", "--root", tree);
	put(path.text, before, strlen(before));
	free(before);
	return 0;
}
