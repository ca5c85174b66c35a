// SPDX-License-Identifier: GPL-2.0-only
#include "host/mounts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/base.h"

/* The kernel writes white space and backslashes as \ooo. */
static char *next_field(char **rest)
{
	char *field = strsep(rest, " \n"), *out = field;

	if (!field)
		return NULL;
	for (const char *in = field; *in; out++) {
		bool escaped = *in == '\\' && strspn(in + 1, "01234567") >= 3;

		*out = escaped ? (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'))
			       : *in;
		in += escaped ? 4 : 1;
	}
	*out = '\0';
	return field;
}

bool parse_mount(char *line, struct mount *mount)
{
	char *id = next_field(&line), *device, *word;

	next_field(&line);
	device = next_field(&line);
	mount->root = next_field(&line);
	mount->point = next_field(&line);
	while ((word = next_field(&line)) && strcmp(word, "-") != 0)
		;
	mount->type = next_field(&line);
	next_field(&line);
	mount->options = next_field(&line);
	if (!device || !mount->options)
		return false;
	mount->id = strtoull(id, NULL, 10);
	mount->device = strtoul(device, &device, 10) << 20;
	mount->device |= strtoul(device + !!*device, NULL, 10);
	return true;
}

bool for_each_mount_of(const char *process, mount_callback *visit, void *context)
{
	FILE *file = fopen(format_text("/proc/%s/mountinfo", process).text, "re");
	struct mount mount;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return false;
	while (getline(&line, &size, file) > 0)
		if (parse_mount(line, &mount))
			visit(context, &mount);
	free(line);
	fclose(file);
	return true;
}

int for_each_mount(mount_callback *visit, void *context)
{
	if (!for_each_mount_of("self", visit, context))
		return fail(EIO, "cannot read /proc/self/mountinfo: %s", strerror(errno));
	return 0;
}
