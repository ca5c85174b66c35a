// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/tree.h"

static const char *const files[] = {
	[TUNE_DEFER_HARD_IRQS] = "napi_defer_hard_irqs",
	[TUNE_GRO_FLUSH_TIMEOUT] = "gro_flush_timeout",
};

static int read_number(int sysfs, const struct device *device, const char *file, int64_t *number)
{
	char *text = tree_text("", "/proc/self/fd/%d/class/net/%s/%s", sysfs, device->name, file);
	int error = text ? parse_integer(text, 0, INT64_MAX, number) : -errno;

	free(text);
	return error;
}

/*
 * A sysfs mount shows the devices of the namespace that made it, so the eth0 under /sys may be
 * another. A mount of our own, attached nowhere, is sure to be right but needs CAP_SYS_ADMIN.
 */
static int open_sysfs(const struct device *device)
{
	int context = (int)syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC), sysfs = -1;
	int64_t ifindex = 0;

	if (context >= 0) {
		if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
			sysfs = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
		close(context);
	}
	if (sysfs < 0)
		sysfs = open("/sys", O_PATH | O_CLOEXEC);
	if (sysfs < 0)
		return -errno;
	if (!read_number(sysfs, device, "ifindex", &ifindex) && ifindex == device->ifindex)
		return sysfs;
	close(sysfs);
	return -EXDEV;
}

int sysfs_read_deferral(const struct device *device, struct values *values)
{
	int sysfs = open_sysfs(device), error = sysfs < 0 ? sysfs : 0;

	*values = (struct values){ 0 };
	for (size_t i = 0; !error && i < ARRAY_SIZE(files); i++)
		error = read_number(sysfs, device, files[i], &values->of[i]);
	if (sysfs >= 0)
		close(sysfs);
	if (!error)
		return 0;
	return fail(EIO, "cannot read the settings of %s: %s", device->name,
		    error == -EXDEV ? "/sys shows another network namespace; run slowpath with sudo"
				    : strerror(-error));
}

int sysfs_write_deferral(const struct device *device, struct values values)
{
	int sysfs = open_sysfs(device), error = sysfs < 0 ? sysfs : 0;

	for (size_t i = 0; !error && i < ARRAY_SIZE(files); i++) {
		int fd = openat(sysfs, format_text("class/net/%s/%s", device->name, files[i]).text,
				O_WRONLY | O_CLOEXEC);

		if (fd < 0 || dprintf(fd, "%" PRId64, values.of[i]) < 0)
			error = -errno;
		if (fd >= 0)
			close(fd);
	}
	if (sysfs >= 0)
		close(sysfs);
	return error;
}
