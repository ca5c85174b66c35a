// SPDX-License-Identifier: GPL-2.0-only
#include "host/cgroups.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "record/types/process.h"

/* The hybrid layout first, as its path is the longer. */
static const char *const mount_points[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };

char *cgroup_normal_path(const char *given)
{
	char *path, *end;

	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		size_t length = strlen(mount_points[i]);

		if (!strncmp(given, mount_points[i], length) &&
		    (!given[length] || given[length] == '/')) {
			given += length;
			break;
		}
	}
	path = xasprintf("/%s", given + strspn(given, "/"));
	for (end = path + strlen(path) - 1; end > path && *end == '/'; end--)
		*end = '\0';
	return path;
}

int cgroup_find_id(const char *path, uint64_t *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		struct statfs file_system;
		struct stat status;
		char *directory;
		bool found;

		if (statfs(mount_points[i], &file_system) ||
		    file_system.f_type != CGROUP2_SUPER_MAGIC)
			continue;
		directory = xasprintf("%s%s", mount_points[i], path);
		found = !stat(directory, &status) && S_ISDIR(status.st_mode);
		free(directory);
		if (!found)
			return fail(
				ENOENT,
				"there is no cgroup %s under %s; a process's cgroup is on the \"0::\" line of /proc/PID/cgroup",
				path, mount_points[i]);
		*id = status.st_ino;
		return 0;
	}
	return fail(
		ENOENT,
		"--cgroup needs cgroup v2 mounted under /sys/fs/cgroup; use --pid or --comm instead");
}

static bool is_like(const char *name, const char *pattern)
{
	return !fnmatch(pattern, name, 0);
}

/* What lies below a unit is its own business, but a user's manager has units of its own. */
char *cgroup_unit(const char *path)
{
	char *copy = xstrdup(path), *rest = copy, *unit = NULL;

	for (char *name; (name = strsep(&rest, "/"));) {
		if (!*name || is_like(name, "*.slice"))
			continue;
		if (is_like(name, "*.service") || is_like(name, "*.scope") ||
		    is_like(name, "*.socket") || is_like(name, "*.mount") ||
		    is_like(name, "*.swap"))
			replace_text(&unit, name);
		if (!is_like(name, "user@*.service"))
			break;
	}
	free(copy);
	return unit;
}

static char *container_named_by(const char *name)
{
	static const struct {
		const char *pattern, *prefix, *suffix;
	} by_name[] = {
		{ "lxc.payload.?*", "lxc.payload.", "" },
		{ "systemd-nspawn@?*.service", "systemd-nspawn@", ".service" },
		{ "machine-?*.scope", "machine-", ".scope" },
	};

	/* conmon watches a container from outside it, and libvirt's machines are not containers. */
	if (is_like(name, "*-conmon-*") || is_like(name, "machine-qemu*"))
		return NULL;
	for (const char *at = name; *at;) {
		size_t digits = strspn(at, "0123456789abcdef");

		if (digits == CONTAINER_ID_DIGITS)
			return xasprintf("%.*s", CONTAINER_ID_DIGITS, at);
		at += digits ? digits : 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(by_name); i++) {
		if (!is_like(name, by_name[i].pattern))
			continue;
		name += strlen(by_name[i].prefix);
		return xasprintf("%.*s", (int)(strlen(name) - strlen(by_name[i].suffix)), name);
	}
	return NULL;
}

/* A Podman pod has an id like a container's, and a cgroup above those of its containers. */
static bool is_pod(const char *parent, const char *name)
{
	return is_like(name, "*.slice") ||
	       (!strcmp(parent, "libpod_parent") && !is_like(name, "libpod-*"));
}

/* The outermost: that is the one this host's engine knows, and a container cannot forge it. */
char *cgroup_container(const char *path)
{
	char *copy = xstrdup(path), *rest = copy, *container = NULL;
	const char *parent = "";

	for (char *name; !container && (name = strsep(&rest, "/")); parent = name)
		container = is_pod(parent, name) ? NULL : container_named_by(name);
	free(copy);
	return container;
}

bool cgroup_names_container(const char *path)
{
	char *container = cgroup_container(path);
	bool named = container;

	free(container);
	return named || strstr(path, "/lxc.payload") || strstr(path, "/machine.slice/");
}

bool cgroup_is_shared(const char *path)
{
	return !strcmp(path, "/") || !strcmp(path, "/init.scope") ||
	       !strncmp(path, "/user.slice/", strlen("/user.slice/"));
}
