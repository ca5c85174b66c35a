// SPDX-License-Identifier: GPL-2.0-only
/* stamps-ordered: change files in turn on mounts of every kind, and compare their timestamps. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/verify/trials.h"
#include "host/clock.h"

#define ROUNDS 500

/* All of them store nanoseconds. ramfs is always coarse; tmpfs is multigrain from 6.13. */
static const struct {
	const char *type, *option;
} mounts[] = { { "tmpfs", "finetime" }, { "ramfs" }, { "tmpfs" } };

/* On a mount that is attached nowhere, and so goes when the file is closed. */
static int open_file_on(const char *type, const char *option)
{
	int context = fsopen(type, FSOPEN_CLOEXEC), mount = -1, file = -1, error;

	if (context >= 0 && (!option || !fsconfig(context, FSCONFIG_SET_FLAG, option, NULL, 0)) &&
	    !fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = fsmount(context, FSMOUNT_CLOEXEC, 0);
	if (mount >= 0)
		file = openat(mount, "file", O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	error = errno;
	if (mount >= 0)
		close(mount);
	if (context >= 0)
		close(context);
	return file < 0 ? -error : file;
}

/* Twice, as a multigrain file takes a fine stamp only once its coarse one has been seen. */
static int change(int file, int64_t *stamp_ns)
{
	struct stat status = { 0 };

	for (int i = 0; i < 2; i++)
		if (pwrite(file, "", 1, 0) < 0 || fstat(file, &status))
			return -errno;
	*stamp_ns = ns_of(status.st_mtim);
	return 0;
}

static int change_in_turn(const int files[2], int64_t *setback_ns)
{
	int64_t latest_ns = 0, stamp_ns = 0;
	int error = 0;

	*setback_ns = 0;
	for (int i = 0; !error && i < 2 * ROUNDS; i++, latest_ns = stamp_ns) {
		error = change(files[i % 2], &stamp_ns);
		if (latest_ns - stamp_ns > *setback_ns)
			*setback_ns = latest_ns - stamp_ns;
	}
	return error;
}

static struct text512 mount_name(size_t index)
{
	const char *option = mounts[index].option;

	return format_text("%s%s%s", mounts[index].type, option ? " with " : "",
			   option ? option : "");
}

static void try_pair(struct trials *trials, const int *files, size_t first, size_t second)
{
	struct text512 what = format_text("the largest step back in timestamps between %s and %s",
					  mount_name(first).text, mount_name(second).text);
	int64_t offset_ns = realtime_offset_ns(), setback_ns;
	int error = change_in_turn((int[]){ files[first], files[second] }, &setback_ns);

	if (error)
		report_error(trials, "changing a file", error);
	else if (offset_ns != realtime_offset_ns())
		report_unmeasured(trials, what.text, "the clock was stepped meanwhile");
	else
		report_time(trials, what.text, setback_ns, UNBOUNDED, NUM(0));
}

void try_stamp_order(struct trials *trials)
{
	int files[ARRAY_SIZE(mounts)];

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		files[i] = open_file_on(mounts[i].type, mounts[i].option);
		/* Only the patch series knows finetime. */
		if (files[i] < 0 && !(mounts[i].option && files[i] == -EINVAL))
			report_error(trials, format_text("mounting %s", mount_name(i).text).text,
				     files[i]);
		for (size_t earlier = 0; files[i] >= 0 && earlier < i; earlier++)
			if (files[earlier] >= 0)
				try_pair(trials, files, earlier, i);
	}
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++)
		if (files[i] >= 0)
			close(files[i]);
}
